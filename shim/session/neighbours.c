#include "shim/session/neighbours.h"

#include "lib/common/origin.h"
#include "shim/host/guard.h"
#include "shim/host/settings.h"
#include "shim/session/log_file.h"
#include "shim/session/status_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    READ_TRIES = 64,
    OPEN_FLAGS = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC
};

/* Not mapped, since another process's file may shrink. Two equal reads are not torn. */
static bool read_place(int descriptor, uint32_t offset, struct status_place *place) {
    for (unsigned i = 0; i < READ_TRIES; i++) {
        struct status_block again;
        if (pread(descriptor, place, sizeof *place, offset) != sizeof *place ||
            pread(descriptor, &again, sizeof again, offset) != sizeof again)
            return false;
        if (again.sequence == place->block.sequence && !(again.sequence & 1))
            return again.type == BLOCK_PLACE;
    }
    return false;
}

static void name_largest(int descriptor, const struct status_place *place, struct neighbour *who) {
    unsigned largest = 0;
    for (unsigned i = 1; i < PLOT_SERIES; i++)
        if (place->open.last.bytes[i] > place->open.last.bytes[largest])
            largest = i;
    off_t text = (off_t)place->libraries[largest] + (off_t)sizeof(struct status_text);
    if (!place->libraries[largest] ||
        pread(descriptor, who->library, sizeof who->library - 1, text) < 0)
        who->library[0] = '\0';
    who->library_bytes = place->open.last.bytes[largest];
}

static void add(struct shortage *shortage, const struct neighbour *who) {
    unsigned at = shortage->neighbour_count++;
    shortage->neighbours_bytes += who->bytes;
    for (at = at < MAX_NEIGHBOURS ? at : MAX_NEIGHBOURS;
         at && who->bytes > shortage->neighbours[at - 1].bytes; at--)
        if (at < MAX_NEIGHBOURS)
            shortage->neighbours[at] = shortage->neighbours[at - 1];
    if (at < MAX_NEIGHBOURS)
        shortage->neighbours[at] = *who;
}

static void look_at(int descriptor, const char *boot_id, const unsigned char *uuid,
                    struct shortage *shortage) {
    struct status_header header;
    if (pread(descriptor, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.magic, STATUS_MAGIC, sizeof header.magic) != 0 ||
        header.version != STATUS_VERSION || strncmp(header.boot_id, boot_id, BOOT_ID_SIZE) != 0 ||
        !flock(descriptor, LOCK_SH | LOCK_NB) || errno != EWOULDBLOCK)
        return;
    for (unsigned i = 0; i < MAX_DEVICES; i++) {
        struct status_place place;
        if (!header.places[i] || !read_place(descriptor, header.places[i], &place) ||
            memcmp(place.uuid, uuid, UUID_SIZE) != 0 || place.bytes <= 0 || place.bytes >> 56)
            continue;
        struct neighbour who = {.bytes = place.bytes,
                                .pid = header.pid,
                                .rank = header.rank,
                                .other_run = header.run != status_file_run()};
        name_largest(descriptor, &place, &who);
        add(shortage, &who);
    }
}

static bool is_status_file(const char *name) {
    const char *suffix = strrchr(name, '.');
    return suffix && !strcmp(suffix, STATUS_SUFFIX);
}

/* By getdents, since readdir would take from the program's heap. */
void neighbours_find(const unsigned char uuid[UUID_SIZE], struct shortage *shortage) {
    static const unsigned char unknown[UUID_SIZE];
    char own[PATH_MAX], boot_id[BOOT_ID_SIZE];
    lock();
    bool logs = log_file_sibling(STATUS_SUFFIX, own, sizeof own);
    unlock();
    if (!logs || !memcmp(uuid, unknown, UUID_SIZE))
        return;
    int folder = open(settings.dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    procfs_boot_id(boot_id);
    _Alignas(struct dirent64) char names[2048];
    for (long size; (size = syscall(SYS_getdents64, folder, names, sizeof names)) > 0;) {
        for (long at = 0; at < size; at += ((struct dirent64 *)(names + at))->d_reclen) {
            const char *name = names + at + offsetof(struct dirent64, d_name);
            if (!is_status_file(name) || !strcmp(name, path_base(own)))
                continue;
            int descriptor = openat(folder, name, OPEN_FLAGS);
            if (descriptor < 0)
                continue;
            look_at(descriptor, boot_id, uuid, shortage);
            close(descriptor);
        }
    }
    close(folder);
}
