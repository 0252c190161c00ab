#include "tools/ctxsan/commands/roll.h"

#include "lib/common/environment.h"
#include "lib/common/markers.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/pool.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

static void remove_folder(void *folder) {
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

/* A worker that has become another user must be able to write there. Only those who are told the
 * inner folder's name can find it. */
void roll_open(struct request *request) {
    const char *const parents[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    unsetenv(ROLL_VARIABLE);
    for (size_t i = 0; i < COUNT_OF(parents) && !request->roll; i++) {
        if (!parents[i] || *parents[i] != '/')
            continue;
        char *outer = pool_format("%s/ctxsan-XXXXXX", parents[i]);
        if (!mkdtemp(outer))
            continue;
        pool_on_release(remove_folder, outer);
        char *inner = pool_format("%s/XXXXXX", outer);
        if (mkdtemp(inner) && !chmod(outer, 0711) && !chmod(inner, 01733))
            request->roll = inner;
    }
    if (request->roll)
        setenv(ROLL_VARIABLE, request->roll, true);
}

/* A process that was given a folder of its own is not the run's to answer for. */
static bool has_lost_its_log(const struct request *request, const char *link) {
    char log[PATH_MAX] = "";
    const char *folder = getenv(option_table[OPTION_DIR].variable);
    return readlink(link, log, sizeof log - 1) > 0 && access(log, F_OK) && errno == ENOENT &&
           path_within(path_join(NULL, log),
                       path_join(NULL, folder ? folder : request->options.dir));
}

static void leave_marker(const struct marker *marker, const char *folder) {
    char path[PATH_MAX];
    if (marker_path(marker, folder, UNLOGGED_SUFFIX, path, sizeof path))
        marker_make(path);
}

void roll_call(const struct request *request) {
    DIR *roll = request->roll ? opendir(request->roll) : NULL;
    if (!roll)
        return;
    for (const struct dirent *entry; (entry = readdir(roll));) {
        struct marker marker;
        if (marker_parse(&marker, entry->d_name, LOGGED_SUFFIX) &&
            has_lost_its_log(request, path_join(request->roll, entry->d_name)))
            snprintf(marker.reason, sizeof marker.reason, "the log was deleted");
        else if (!marker_parse(&marker, entry->d_name, UNLOGGED_SUFFIX))
            continue;
        leave_marker(&marker, request->roll);
        if (marker.run == run_hash(request->run))
            leave_marker(&marker, request->options.dir);
    }
    closedir(roll);
}
