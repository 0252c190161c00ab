/* SARIF 2.1.0, for code-scanning services. */
#include "tools/ctxsan/formats/formats.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/report/source.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/unicode.h"

#include <string.h>

#define SCHEMA \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

static const char *percent_encode(const char *path) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
    char *uri = pool_alloc(3 * strlen(path) + 1), *end = uri;
    for (path = unicode_to_path(path); *path; path++)
        end += snprintf(end, 4, strchr(plain, *path) ? "%c" : "%%%02X", (unsigned char)*path);
    return uri;
}

/* In a SARIF message brackets make a link, and braces a placeholder. */
static void write_message(struct json *json, const char *key, const char *text) {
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

static void write_artifact(struct json *json, const struct report *report, const char *path) {
    const char *relative = path_within(path, report->cwd);
    json_open_line(json, "artifactLocation", '{');
    json_text(json, "uri",
              pool_format("%s%s", !relative && *path == '/' ? "file://" : "",
                          percent_encode(relative ? relative : path)));
    if (relative)
        json_text(json, "uriBaseId", "SRCROOT");
    json_close(json, '}');
}

static void location_members(struct json *json, const struct report *report,
                             const struct frame *frame, const char *snippet) {
    const char *path = frame->path ? frame->path : frame->binary ? frame->binary->path : NULL;
    if (path) {
        json_open(json, "physicalLocation", '{');
        write_artifact(json, report, path);
        if (frame->line) {
            json_open_line(json, "region", '{');
            json_number(json, "startLine", frame->line);
            if (snippet) {
                json_open(json, "snippet", '{');
                json_text(json, "text", snippet);
                json_close(json, '}');
            }
            json_close(json, '}');
        }
        json_close(json, '}');
    }
    if (frame->function) {
        json_open_line(json, "logicalLocations", '[');
        json_open(json, NULL, '{');
        json_text(json, "fullyQualifiedName", frame->function);
        json_text(json, "kind", "function");
        json_close(json, '}');
        json_close(json, ']');
    }
}

static const char *event_heading(const struct finding *finding, size_t index) {
    const struct event *event = &finding->events.items[index].event;
    return pool_format("%s by %s on %s", describe_role(finding, index), event->call,
                       describe_thread(event->thread));
}

static void write_stack(struct json *json, struct report *report, const struct finding *finding,
                        size_t index) {
    const struct stack *stack = event_stack(report, &finding->events.items[index].event);
    json_open(json, NULL, '{');
    /* The number keeps two like events apart, as the schema wants every stack unique. */
    write_message(json, "message",
                  pool_format("%zu. %s", index + 1, event_heading(finding, index)));
    json_open(json, "frames", '[');
    for (size_t i = 0; i < stack->entries.count; i++) {
        const struct frame *frame = stack->entries.items[i].frame;
        if (stack->entries.items[i].view == VIEW_FOLDED && !report->request->full_stacks)
            continue;
        json_open_line(json, NULL, '{');
        json_open(json, "location", '{');
        location_members(json, report, frame, NULL);
        json_close(json, '}');
        if (frame->library)
            json_text(json, "module", frame->library);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void write_locations(struct json *json, struct report *report,
                            const struct finding *finding) {
    const struct frame *cause = finding_cause(report, finding)->user_frame;
    json_open(json, "locations", '[');
    if (cause) {
        json_open(json, NULL, '{');
        location_members(json, report, cause,
                         source_line(report, finding->process, cause, cause->line));
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "relatedLocations", '[');
    for (size_t i = 0; i < finding->events.count; i++) {
        const struct frame *user_frame =
            event_stack(report, &finding->events.items[i].event)->user_frame;
        if (!user_frame)
            continue;
        json_open_line(json, NULL, '{');
        json_number(json, "id", (int64_t)i + 1);
        write_message(json, "message", event_heading(finding, i));
        location_members(json, report, user_frame, NULL);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_result(struct json *json, struct report *report, const struct finding *finding) {
    const char *text = finding->message;
    if (report->processes.count > 1)
        text = pool_format("%s (in %s)", text, describe_processes(&finding->processes));
    if (finding->help)
        text = pool_format("%s\nhelp: %s", text, finding->help);
    json_open(json, NULL, '{');
    json_text(json, "ruleId", checks[finding->check].name);
    json_number(json, "ruleIndex", finding->check);
    json_text(json, "level", severity_names[finding->severity]);
    write_message(json, "message", text);
    json_number(json, "occurrenceCount", (int64_t)(finding->count & INT64_MAX));
    json_open_line(json, "partialFingerprints", '{');
    json_text(json, "ctxsan/v1", finding->fingerprint);
    json_close(json, '}');
    if (report->request->baseline)
        json_text(json, "baselineState", finding->in_baseline ? "unchanged" : "new");
    write_locations(json, report, finding);
    json_open(json, "stacks", '[');
    for (size_t i = 0; i < finding->events.count; i++)
        write_stack(json, report, finding, i);
    json_close(json, ']');
    json_close(json, '}');
}

static void write_tool(struct json *json) {
    json_open(json, "tool", '{');
    json_open(json, "driver", '{');
    json_text(json, "name", "ctxsan");
    json_text(json, "semanticVersion", CTXSAN_VERSION);
    json_open(json, "rules", '[');
    for (const struct check_info *check = checks; check < checks + CHECK_COUNT; check++) {
        json_open_line(json, NULL, '{');
        json_text(json, "id", check->name);
        write_message(json, "shortDescription", check->summary);
        write_message(json, "help", pool_format("Run: ctxsan explain %s", check->name));
        json_open(json, "defaultConfiguration", '{');
        json_text(json, "level", severity_names[check->severity]);
        json_close(json, '}');
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
    json_close(json, '}');
}

static void write_invocation(struct json *json, const struct report *report) {
    json_open(json, "invocations", '[');
    json_open(json, NULL, '{');
    json_flag(json, "executionSuccessful", report->processes.count && !report->damaged);
    json_open(json, "toolExecutionNotifications", '[');
    for (size_t i = 0; i < report->caveats.count; i++) {
        json_open_line(json, NULL, '{');
        json_text(json, "level", "note");
        write_message(json, "message", report->caveats.items[i]->text);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
    json_close(json, ']');
}

void format_sarif(struct report *report, FILE *file) {
    struct json *json = &(struct json){.file = file};
    json_open(json, NULL, '{');
    json_text(json, "$schema", SCHEMA);
    json_text(json, "version", "2.1.0");
    json_open(json, "runs", '[');
    json_open(json, NULL, '{');
    write_tool(json);
    write_invocation(json, report);
    if (report->cwd) {
        json_open_line(json, "originalUriBaseIds", '{');
        json_open(json, "SRCROOT", '{');
        const char *slash = ends_with(report->cwd, "/") ? "" : "/";
        json_text(json, "uri", pool_format("file://%s%s", percent_encode(report->cwd), slash));
        json_close(json, '}');
        json_close(json, '}');
    }
    json_open(json, "results", '[');
    for (size_t i = 0; i < report->findings.count; i++)
        write_result(json, report, report->findings.items[i]);
    json_close(json, ']');
    json_close(json, '}');
    json_close(json, ']');
    json_close(json, '}');
}
