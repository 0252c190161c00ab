/* Failing a test, and the expectations about a run's output and status. */
#include "tests/support/report.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    SHOWN_BYTES = 3000
};

static void describe_findings(FILE *out, const cJSON *report) {
    const cJSON *finding, *event, *frame;
    fputs("--- findings\n", out);
    cJSON_ArrayForEach (finding, member(report, "findings")) {
        fprintf(out, "%s[%s] x%ld: %s\n", text_of(finding, "severity"), text_of(finding, "check"),
                number_of(finding, "count"), text_of(finding, "message"));
        cJSON_ArrayForEach (event, member(finding, "events")) {
            fprintf(out, "  %s by %s:", text_of(event, "role"), text_of(event, "call"));
            cJSON_ArrayForEach (frame, member(event, "stack"))
                if (number_of(frame, "line") > 0 && strstr(text_of(frame, "file"), "tests/"))
                    fprintf(out, " %s:%ld", basename(text_of(frame, "file")),
                            number_of(frame, "line"));
            fputc('\n', out);
        }
    }
}

void fail(const struct run *run, const char *pattern, ...) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    va_list arguments;
    va_start(arguments, pattern);
    vfprintf(out, pattern, arguments);
    va_end(arguments);

    fputs("\n--- run:", out);
    for (size_t i = 0; i < COUNT(run->launch.env) && run->launch.env[i]; i++)
        fprintf(out, " %s", run->launch.env[i]);
    fprintf(out, " %s %s%s (status %d)\n", run->launch.command,
            run->launch.argument ? run->launch.argument : "",
            run->launch.native ? ", without the shim" : "", run->status);
    fprintf(out, "--- stdout\n%.*s\n--- stderr\n%.*s\n", SHOWN_BYTES, run->out, SHOWN_BYTES,
            run->err);
    if (run->report)
        describe_findings(out, run->report);
    fclose(out);
    cr_assert_fail("%.*s", 4 * SHOWN_BYTES, text);
    abort();
}

void expect_status(const struct run *run, int status) {
    if (run->status != status)
        fail(run, "expected status %d", status);
}

void expect_text(const struct run *run, const char *what, const char *got, const char *wanted) {
    if (strcmp(got, wanted) != 0)
        fail(run, "%s should be\n%.*s\n--- but is\n%.*s", what, SHOWN_BYTES, wanted, SHOWN_BYTES,
             got);
}

struct run *expect_unchanged(struct run *run) {
    const struct run *native = run_natively(run);
    if (strstr(native->out, "SETUP") || native->status == 126 || native->status == 127)
        fail(native, "the program itself does not work");
    expect_text(run, "the output, as without the shim,", run->out, native->out);
    expect_status(run, native->status);
    return run;
}
