#include "shim/session/user_settings.h"

#include "lib/common/suppressions.h"
#include "shim/host/output.h"
#include "shim/host/settings.h"

#include <errno.h>
#include <sys/stat.h>

void settings_complain(void) {
    for (const char *line = settings_complaints(), *end; (end = strchr(line, '\n')); line = end + 1)
        output_complain(NULL, "%.*s (ignored)", (int)(end - line), line);
    /* Under `ctxsan run` the report says it, once for all the helper processes. */
    if (settings.devices_local_rank && !*startup.roll && launcher_placement().local_rank == UNKNOWN)
        output_complain("CTXSAN_DEVICES",
                        "no launcher has given this process a local rank (ignored)");
}

/* Returns NULL, or why there is no text. */
static const char *read_suppressions(const char *path, char **text, size_t *length) {
    struct stat status;
    if (stat(path, &status))
        return output_error(errno);
    if (S_ISFIFO(status.st_mode)) /* it would serve only one of the run's processes */
        return "it is a pipe, not a file";
    if (status.st_size > MAX_SUPPRESSIONS_SIZE)
        return output_error(EFBIG);
    size_t size = (size_t)status.st_size + 1;
    if (!(*text = memory_get(size)))
        return output_error(ENOMEM);
    ssize_t count = output_read_file(path, *text, size);
    *length = count < 0 ? 0 : (size_t)count;
    return count < 0 ? output_error(errno) : NULL;
}

void settings_load_suppressions(struct model *model) {
    const char *path = settings.suppressions;
    if (!*path)
        return;
    char *text = NULL;
    size_t length = 0;
    const char *problem = read_suppressions(path, &text, &length);
    size_t most = 1 + length / strlen("*:x");
    if (problem || !(model->suppressions = memory_get(most * sizeof *model->suppressions))) {
        output_complain(path, "cannot read suppressions: %s",
                        problem ? problem : output_error(ENOMEM));
        return;
    }
    struct suppression_reader reader;
    struct suppression rule;
    suppression_reader_init(&reader, text, length);
    for (enum suppression_status read;
         (read = suppression_read(&reader, &rule, &problem)) != SUPPRESSION_END;) {
        if (read == SUPPRESSION_BAD)
            output_complain(path, "line %u: %s (ignored)", rule.line, problem);
        else if (model->suppression_count < most)
            model->suppressions[model->suppression_count++] = rule;
    }
}
