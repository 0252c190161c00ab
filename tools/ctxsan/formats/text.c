/* The text report, top to bottom. */
#include "tools/ctxsan/formats/text.h"

#include "tools/ctxsan/formats/formats.h"
#include "tools/ctxsan/report/describe.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_CAVEATS = 20,
    MAX_LAST_FAILURES = 5
};

void text_run(const struct printer *out, const struct report *report) {
    const struct process *first = report->first;
    print(out, STYLE_BOLD, "ctxsan report: ");
    print_line(out, STYLE_PLAIN, "%s", first->setup.title);
    print_line(out, STYLE_DIM, "  %s, started %s; %s",
               report->run ? pool_format("run %s", report->run) : "several runs",
               describe_date(report->start),
               report->processes.count > 1 ? pool_format("%zu processes", report->processes.count)
                                           : describe_process(first));
    print_newline(out);
}

void text_findings(const struct printer *out, struct report *report) {
    for (size_t i = 0; i < report->findings.count; i++)
        text_finding(out, report, report->findings.items[i]);
}

/* The gravest finding that the report shows, or NULL. */
static const struct finding *first_shown(const struct report *report) {
    for (size_t i = 0; i < report->findings.count; i++)
        if (finding_is_shown(report, report->findings.items[i]))
            return report->findings.items[i];
    return NULL;
}

static const struct finding *explanation(const struct failure *failure) {
    return failure->story ? failure->story->folded_into : NULL;
}

static bool was_told(struct report *report, const struct failure *failure) {
    const struct finding *finding = explanation(failure);
    if (!finding || finding->suppressed_by || !is_told_in_full(report, finding))
        return false;
    for (size_t i = 0; i < finding->events.count; i++) {
        const struct finding_event *told = &finding->events.items[i];
        if (told->event.call == failure->event.call && !is_suspect(told) &&
            event_stack(report, &told->event)->hash == event_stack(report, &failure->event)->hash)
            return true;
    }
    return false;
}

static void print_failure(const struct printer *out, struct report *report,
                          const struct failure *failure) {
    const struct finding *finding = explanation(failure);
    print(out, STYLE_BOLD, "The last failed call");
    if (report->processes.count > 1)
        print(out, STYLE_BOLD, " of %s", describe_process(failure->process));
    print(out, STYLE_PLAIN, ": %s", describe_error(failure->error, failure->result));
    if (finding)
        print(out, STYLE_PLAIN, ", explained by %s%s", finding_check_name(finding),
              finding->suppressed_by ? ", which is suppressed"
              : finding->in_baseline ? ", which is in the baseline"
                                     : " above");
    print_newline(out);
    text_event(out, report, failure->process, "failed", &failure->event);
    print_newline(out);
}

static void print_last_failures(const struct printer *out, struct report *report) {
    size_t count = 0;
    for (size_t i = 0; i < report->last_failures.count; i++) {
        const struct failure *failure = report->last_failures.items[i];
        if (failure->event.call && !was_told(report, failure) && count++ < MAX_LAST_FAILURES)
            print_failure(out, report, failure);
    }
    if (count > MAX_LAST_FAILURES) {
        print_line(
            out, STYLE_DIM,
            "Other processes failed last at %zu more call sites; --format json lists them all",
            count - MAX_LAST_FAILURES);
        print_newline(out);
    }
}

static void print_rules(const struct printer *out, const struct report *report) {
    if (!report->suppressions.count)
        return;
    struct table table = {0};
    TABLE_ROW(&table, "matched", "rule", "from");
    for (size_t i = 0; i < report->suppressions.count; i++) {
        const struct listed_suppression *rule = report->suppressions.items[i];
        if (*rule->suppression.pattern == '@' && !rule->uses) /* it is there for the shim */
            continue;
        TABLE_ROW(&table, rule->uses ? describe_count(rule->uses, "time", "times") : "unused",
                  rule->text, pool_format("%s:%u", rule->path, rule->suppression.line));
    }
    print_line(out, STYLE_BOLD, "Suppressions");
    table_print(&table, out);
    print_newline(out);
}

static size_t list_caveats(const struct report *report, const struct caveat *listed[MAX_CAVEATS]) {
    enum caveat_kind most = report->request->notes ? CAVEAT_WITH_NOTES
                            : first_shown(report) || report->last_failures.count
                                ? CAVEAT_WITH_FINDINGS
                                : CAVEAT_ALWAYS;
    size_t count = 0;
    for (size_t i = 0; i < report->caveats.count; i++)
        if (report->caveats.items[i]->kind <= most && count++ < MAX_CAVEATS)
            listed[count - 1] = report->caveats.items[i];
    return count;
}

void text_caveats(const struct printer *out, const struct report *report) {
    const struct caveat *listed[MAX_CAVEATS];
    size_t count = list_caveats(report, listed);
    if (!count)
        return;
    print_line(out, STYLE_BOLD, "About this report");
    for (size_t i = 0; i < count && i < MAX_CAVEATS; i++) {
        const struct caveat *caveat = listed[i];
        bool some = caveat->processes.count && caveat->processes.count < report->processes.count;
        print_line(out, STYLE_PLAIN, "  - %s%s%s",
                   some ? describe_processes(&caveat->processes) : "", some ? ": " : "",
                   caveat->text);
    }
    if (count > MAX_CAVEATS)
        print_line(out, STYLE_DIM, "  and %zu more; --format json lists them all",
                   count - MAX_CAVEATS);
    print_newline(out);
}

static enum style verdict_style(const struct report *report) {
    if (report->totals[SEVERITY_ERROR] || run_ended_badly(report))
        return STYLE_ERROR;
    if (report->totals[SEVERITY_WARNING] || report->last_failures.count ||
        !report->processes.count || coverage_fails(&report->coverage, report->request))
        return STYLE_WARNING;
    return report->totals[SEVERITY_NOTE] > report->routine_notes ? STYLE_NOTE : STYLE_GOOD;
}

void text_verdict(const struct printer *out, const struct report *report) {
    print_line(out, verdict_style(report), "ctxsan: %s", describe_verdict(report));
}

static void print_hint(const struct printer *out, const struct report *report) {
    const struct finding *finding = first_shown(report);
    if (!report->processes.count && !coverage_lacks_logs(&report->coverage))
        print_line(out, STYLE_PLAIN,
                   "If the program does use CUDA, `ctxsan doctor` may say why nothing was seen.");
    else if (finding && !is_told_in_full(report, finding))
        print_line(out, STYLE_DIM, "--notes tells the story of each note.");
    else if (finding && !finding->newer_check)
        print_line(out, STYLE_DIM, "`ctxsan explain %s` tells more%s.", finding_check_name(finding),
                   report->request->full_stacks ? "" : "; --full-stacks shows every frame");
}

static void print_live_contexts(const struct printer *out, struct report *report) {
    struct table live = text_live_table(report);
    if (!live.rows.count)
        return;
    print_line(out, STYLE_BOLD, "Live contexts by call site");
    table_print(&live, out);
    print_newline(out);
}

static void print_body(const struct printer *out, struct report *report, const void *unused) {
    (void)unused;
    text_findings(out, report);
    print_last_failures(out, report);
    if (!report->request->findings_only) {
        text_memory(out, report);
        text_contexts(out, report);
        print_live_contexts(out, report);
        text_gpus(out, report);
    }
    print_rules(out, report);
    text_caveats(out, report);
}

char *text_capture(struct report *report, bool colour, text_writer *write, const void *subject) {
    char *text = NULL;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    if (file)
        write(&(struct printer){file, colour}, report, subject);
    if (!file || fclose(file))
        pool_exhausted();
    char *kept = pool_format("%s", text);
    free(text);
    return kept;
}

/* A healthy run's report is its closing line alone, so the heading waits for something to head. */
void format_text(struct report *report, FILE *file) {
    const struct printer out = printer_for(file, report->request->colour);
    const char *body = text_capture(report, out.colour, print_body, NULL);
    if (*body && report->first)
        text_run(&out, report);
    fputs(body, file);
    print_hint(&out, report);
    text_verdict(&out, report);
}
