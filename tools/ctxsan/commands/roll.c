#include "tools/ctxsan/commands/roll.h"

#include "lib/common/environment.h"
#include "lib/common/markers.h"
#include "tools/ctxsan/commands/scratch.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/pool.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* A worker that has become another user must be able to write there. Only those who are told the
 * inner folder's name can find it. */
void roll_open(struct request *request) {
    unsetenv(ROLL_VARIABLE);
    const char *outer = scratch_folder();
    char *inner = outer ? pool_format("%s/XXXXXX", outer) : NULL;
    if (!inner || !mkdtemp(inner) || chmod(outer, 0711) || chmod(inner, 01733))
        return;
    request->roll = inner;
    setenv(ROLL_VARIABLE, inner, true);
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
