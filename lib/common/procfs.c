#include "lib/common/procfs.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = 1024,
    MAX_ANCESTORS = 32,
    PARENT_FIELD = 4, /* of /proc/PID/stat, as proc(5) counts them */
    START_FIELD = 22
};

static int open_of(pid_t pid, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* Closes `descriptor`, which may be -1. */
static size_t read_start(int descriptor, char *buffer, size_t size) {
    ssize_t count = descriptor < 0 ? 0 : read(descriptor, buffer, size - 1);
    if (descriptor >= 0)
        close(descriptor);
    size_t length = count < 0 ? 0 : (size_t)count;
    buffer[length] = '\0';
    return length;
}

void procfs_boot_id(char id[BOOT_ID_SIZE]) {
    read_start(open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC), id, BOOT_ID_SIZE);
}

size_t procfs_own_command(char *words, size_t size) {
    return read_start(open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC), words, size);
}

bool procfs_describe(pid_t pid, struct ancestor *process) {
    char line[CHUNK_SIZE];
    read_start(open_of(pid, "stat"), line, sizeof line);
    const char *space = strrchr(line, ')'); /* the end of field 2, a name that may hold anything */
    process->pid = pid;
    for (int field = 3; space && (space = strchr(space + 1, ' ')); field++) {
        if (field == PARENT_FIELD)
            process->parent = (pid_t)strtol(space, NULL, 10);
        if (field == START_FIELD) {
            process->start = strtoull(space, NULL, 10);
            return true;
        }
    }
    return false;
}

static bool began_with(pid_t pid, const char *entry) {
    int descriptor = open_of(pid, "environ");
    if (descriptor < 0)
        return false;
    char chunk[CHUNK_SIZE];
    const char *wanted = entry; /* NULL while within another entry */
    bool found = false;
    for (ssize_t count; !found && (count = read(descriptor, chunk, sizeof chunk)) > 0;) {
        for (ssize_t i = 0; i < count && !found; i++) {
            found = !chunk[i] && wanted && !*wanted;
            wanted = !chunk[i] ? entry : wanted && *wanted == chunk[i] ? wanted + 1 : NULL;
        }
    }
    close(descriptor);
    return found;
}

bool procfs_first_with(const char *entry, struct ancestor *first) {
    if (!procfs_describe(getpid(), first))
        return false;
    struct ancestor parent;
    for (int i = 0; i < MAX_ANCESTORS && began_with(first->parent, entry) &&
                    procfs_describe(first->parent, &parent);
         i++)
        *first = parent;
    return true;
}

bool procfs_argument(pid_t pid, const char *flag, char *value, size_t size) {
    char words[CHUNK_SIZE];
    const char *end = words + read_start(open_of(pid, "cmdline"), words, sizeof words);
    for (const char *word = words, *next; word < end; word = next) {
        next = word + strlen(word) + 1;
        if (next < end && !strcmp(word, flag))
            return (size_t)snprintf(value, size, "%s", next) < size;
    }
    return false;
}
