#include "tools/ctxsan/read/liveness.h"

#include "lib/common/procfs.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/utsname.h>

static bool is_locked(int fd) {
    if (flock(fd, LOCK_SH | LOCK_NB))
        return errno == EWOULDBLOCK;
    flock(fd, LOCK_UN);
    return false;
}

/* The shim keeps a page of its log mapped. Unlike a PID, that does not outlast an exec or pass to
 * another process. */
static bool maps_its_log(const struct process *process) {
    char path[PATH_MAX];
    struct lines maps;
    if (!lines_open(&maps, pool_format("/proc/%d/maps", process->pid)))
        return false;
    bool found = false;
    if (realpath(process->path, path))
        while (!found && lines_next(&maps) == LINE_READ)
            found = ends_with(maps.text, path);
    lines_close(&maps);
    return found;
}

/* A container has a name of its own but the same kernel, and a reboot keeps the name. */
static bool is_elsewhere(const struct process *process) {
    static char boot[BOOT_ID_SIZE];
    struct utsname system = {0};
    uname(&system);
    if (!*boot)
        procfs_boot_id(boot);
    return strcmp(process->setup.boot, boot) != 0 && strcmp(process->host, system.nodename) != 0;
}

enum liveness log_liveness(const struct process *process, int fd) {
    if (is_locked(fd))
        return LIVENESS_RUNNING;
    struct stat status;
    /* Version 1 has only the lock; and nobody writes to a copy. */
    if (!process->setup.boot || fstat(fd, &status) || status.st_ino != process->setup.inode)
        return LIVENESS_ENDED;
    return is_elsewhere(process)   ? LIVENESS_OUT_OF_SIGHT
           : maps_its_log(process) ? LIVENESS_RUNNING
                                   : LIVENESS_ENDED;
}
