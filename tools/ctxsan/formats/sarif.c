/* SARIF 2.1.0, for code-scanning services. */
#include "tools/ctxsan/formats/sarif_parts.h"
#include "tools/ctxsan/report/check_texts.h"
#include "tools/ctxsan/util/files.h"

#include <string.h>

#define SCHEMA \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

enum {
    MAX_DESCRIPTION = 1000 /* GitHub's limit is 1,024 characters */
};

/* The first paragraph of the check's text, on one line. */
static const char *full_description(enum check check) {
    const char *text = check_texts[check], *end = strstr(text, "\n\n");
    char *paragraph = pool_format("%.*s", (int)(end ? (size_t)(end - text) : strlen(text)), text);
    for (char *newline = paragraph; (newline = strchr(newline, '\n'));)
        *newline = newline[1] ? ' ' : '\0';
    for (char *stop; strlen(paragraph) > MAX_DESCRIPTION && (stop = strrchr(paragraph, ' '));)
        *stop = '\0';
    return paragraph;
}

static void write_rule(struct json *json, enum check check) {
    json_open(json, NULL, '{');
    json_text(json, "id", checks[check].name);
    sarif_message(json, "shortDescription", checks[check].summary);
    sarif_message(json, "fullDescription", full_description(check));
    json_open_line(json, "help", '{');
    json_text(json, "text", pool_format("Run: ctxsan explain %s", checks[check].name));
    json_text(json, "markdown", check_texts[check]);
    json_close(json, '}');
    json_open_line(json, "defaultConfiguration", '{');
    json_text(json, "level", severity_names[checks[check].severity]);
    json_close(json, '}');
    json_close(json, '}');
}

static void write_tool(struct json *json) {
    json_open(json, "tool", '{');
    json_open(json, "driver", '{');
    json_text(json, "name", "ctxsan");
    json_text(json, "semanticVersion", CTXSAN_VERSION);
    json_open(json, "rules", '[');
    for (enum check check = 0; check < CHECK_COUNT; check++)
        write_rule(json, check);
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
        sarif_message(json, "message", report->caveats.items[i]->text);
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
        json_text(json, "uri",
                  pool_format("file://%s%s", sarif_percent_encode(report->cwd), slash));
        json_close(json, '}');
        json_close(json, '}');
    }
    json_open(json, "results", '[');
    for (size_t i = 0; i < report->findings.count; i++)
        if (!report->findings.items[i]->routine || report_wants_notes(report))
            sarif_result(json, report, report->findings.items[i]);
    json_close(json, ']');
    json_close(json, '}');
    json_close(json, ']');
    json_close(json, '}');
}
