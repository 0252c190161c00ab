#include "tools/ctxsan/formats/formats.h"

#include "tools/ctxsan/formats/text.h"
#include "tools/ctxsan/util/status.h"

#include <errno.h>
#include <string.h>

static void (*const writers[])(struct report *report, FILE *file) = {
    [FORMAT_TEXT] = format_text,   [FORMAT_JSON] = format_json,
    [FORMAT_HTML] = format_html,   [FORMAT_TRACE] = format_trace,
    [FORMAT_SARIF] = format_sarif, [FORMAT_SUPPRESSIONS] = format_suppressions,
};

static bool has_context(const struct report *report, int64_t id) {
    for (size_t i = 0; i < report->processes.count; i++)
        if (id_table_find(&report->processes.items[i]->contexts, id))
            return true;
    return false;
}

int report_write(struct report *report, FILE *usual) {
    const struct request *request = report->request;
    bool one_context = request->context != UNKNOWN && report->processes.count;
    if (one_context && !has_context(report, request->context)) {
        complain("no process of this run has a context #%ld", request->context);
        return STATUS_BAD_INPUT;
    }
    const char *path = request->output;
    bool to_file = path && strcmp(path, "-") != 0;
    FILE *file = to_file ? fopen(path, "we") : path ? stdout : usual;
    if (file && one_context && request->format == FORMAT_TEXT)
        format_life(report, file);
    else if (file)
        writers[request->format](report, file);
    bool failed = !file || fflush(file) || ferror(file);
    if ((file && to_file && fclose(file)) || failed) {
        complain("cannot write the report%s%s: %s", to_file ? " to " : "", to_file ? path : "",
                 strerror(errno));
        return STATUS_BAD_INPUT;
    }
    if (to_file) {
        struct printer out = printer_for(stderr, request->colour);
        print_line(&out, STYLE_PLAIN, "ctxsan: wrote %s", path);
        text_verdict(&out, report);
    }
    return report_status(report);
}
