/* SARIF's messages and locations. */
#include "tools/ctxsan/formats/sarif_parts.h"

#include "tools/ctxsan/report/source.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/unicode.h"

#include <string.h>

const char *sarif_percent_encode(const char *path) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
    char *uri = pool_alloc(3 * strlen(path) + 1), *end = uri;
    for (path = unicode_to_path(path); *path; path++)
        end += snprintf(end, 4, strchr(plain, *path) ? "%c" : "%%%02X", (unsigned char)*path);
    return uri;
}

/* In a SARIF message brackets make a link, and braces a placeholder. */
void sarif_message(struct json *json, const char *key, const char *text) {
    char *escaped = pool_alloc(2 * strlen(text) + 1), *end = escaped;
    for (; *text; *end++ = *text++) {
        if (strchr("[]\\", *text))
            *end++ = '\\';
        else if (strchr("{}", *text))
            *end++ = *text;
    }
    json_open_line(json, key, '{');
    json_text(json, "text", escaped);
    json_close(json, '}');
}

static void write_physical(struct json *json, const struct report *report, const char *path,
                           int line, const char *snippet) {
    const char *relative = path_within(path, report->cwd);
    json_open(json, "physicalLocation", '{');
    json_open_line(json, "artifactLocation", '{');
    json_text(json, "uri",
              pool_format("%s%s", !relative && *path == '/' ? "file://" : "",
                          sarif_percent_encode(relative ? relative : path)));
    if (relative)
        json_text(json, "uriBaseId", "SRCROOT");
    json_close(json, '}');
    if (line) {
        json_open_line(json, "region", '{');
        json_number(json, "startLine", line);
        if (snippet) {
            json_open(json, "snippet", '{');
            json_text(json, "text", snippet);
            json_close(json, '}');
        }
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void write_logical(struct json *json, const struct frame *frame) {
    if (!frame || !frame->function)
        return;
    json_open_line(json, "logicalLocations", '[');
    json_open(json, NULL, '{');
    json_text(json, "fullyQualifiedName", frame->function);
    json_text(json, "kind", "function");
    json_close(json, '}');
    json_close(json, ']');
}

static const char *file_of(const struct frame *frame) {
    if (!frame)
        return NULL;
    if (frame->path && frame->line)
        return frame->path;
    return frame->binary ? frame->binary->path : frame->path;
}

void sarif_frame(struct json *json, const struct report *report, const struct frame *frame) {
    if (file_of(frame))
        write_physical(json, report, file_of(frame), frame->path ? frame->line : 0, NULL);
    write_logical(json, frame);
}

void sarif_event(struct json *json, struct report *report, const struct finding *finding,
                 const struct finding_event *event) {
    const struct process *process = event && event->process ? event->process : finding->process;
    const struct frame *frame = event ? event_stack(report, &event->event)->user_frame : NULL;
    if (frame && frame->path && frame->line)
        write_physical(json, report, frame->path, frame->line,
                       source_line(report, process, frame, frame->line));
    else
        write_physical(json, report,
                       file_of(frame) ? file_of(frame) : path_join(report->cwd, process->path), 1,
                       NULL);
    write_logical(json, frame);
}
