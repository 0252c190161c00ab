#include "tools/ctxsan/commands/scratch.h"

#include "tools/ctxsan/util/pool.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

static void remove_folder(void *folder) {
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

/* A container with a read-only root often has only /dev/shm. */
const char *scratch_folder(void) {
    const char *const parents[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        if (!parents[i] || *parents[i] != '/')
            continue;
        char *folder = pool_format("%s/ctxsan-XXXXXX", parents[i]);
        if (mkdtemp(folder)) {
            pool_on_release(remove_folder, folder);
            return folder;
        }
    }
    return NULL;
}
