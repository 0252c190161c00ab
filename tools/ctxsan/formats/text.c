/* The text report, top to bottom. */
#include "tools/ctxsan/formats/text.h"

#include "tools/ctxsan/formats/formats.h"
#include "tools/ctxsan/report/describe.h"

#include <inttypes.h>

enum {
    MAX_CAVEATS = 20
};

void text_run(const struct printer *out, const struct report *report) {
    const struct process *first = report->first;
    print(out, STYLE_BOLD, "ctxsan report: ");
    print_line(out, STYLE_PLAIN, "%s", first->command);
    print_line(out, STYLE_DIM, "  %s, started %s; %s",
               report->run ? pool_format("run %s", report->run) : "several runs",
               describe_date(report->start),
               report->processes.count > 1
                   ? pool_format("%zu processes", report->processes.count)
                   : pool_format("%s, %s", describe_process(first), describe_ending(first)));
    print_newline(out);
}

void text_findings(const struct printer *out, struct report *report) {
    for (size_t i = 0; i < report->findings.count; i++)
        if (!report->findings.items[i]->in_baseline)
            text_finding(out, report, report->findings.items[i]);
}

static void print_rules(const struct printer *out, const struct report *report) {
    if (!report->suppressions.count)
        return;
    struct table table = {0};
    TABLE_ROW(&table, "matched", "rule", "from");
    for (size_t i = 0; i < report->suppressions.count; i++) {
        const struct listed_suppression *rule = report->suppressions.items[i];
        TABLE_ROW(&table, rule->uses ? describe_count(rule->uses, "time", "times") : "unused",
                  rule->text, pool_format("%s:%u", rule->path, rule->suppression.line));
    }
    print_line(out, STYLE_BOLD, "Suppressions");
    table_print(&table, out);
    print_newline(out);
}

void text_caveats(const struct printer *out, const struct report *report) {
    if (!report->caveats.count)
        return;
    print_line(out, STYLE_BOLD, "About this report");
    for (size_t i = 0; i < report->caveats.count && i < MAX_CAVEATS; i++) {
        const struct caveat *caveat = report->caveats.items[i];
        bool some = caveat->processes.count && caveat->processes.count < report->processes.count;
        print_line(out, STYLE_PLAIN, "  - %s%s%s",
                   some ? describe_processes(&caveat->processes) : "", some ? ": " : "",
                   caveat->text);
    }
    if (report->caveats.count > MAX_CAVEATS)
        print_line(out, STYLE_DIM, "  and %zu more; --format json lists them all",
                   report->caveats.count - MAX_CAVEATS);
    print_newline(out);
}

void text_verdict(const struct printer *out, const struct report *report) {
    enum style style = report->totals[SEVERITY_ERROR] ? STYLE_ERROR
                       : report->totals[SEVERITY_WARNING] || !report->processes.count ||
                               coverage_fails(&report->coverage, report->request)
                           ? STYLE_WARNING
                           : STYLE_GOOD;
    print_line(out, style, "ctxsan: %s", describe_verdict(report));
}

static void print_next_step(const struct printer *out, const struct report *report) {
    if (!report->processes.count && !report->coverage.unlogged) {
        print_line(out, STYLE_PLAIN,
                   "  If the program does use CUDA, `ctxsan doctor` may say why.");
        return;
    }
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        if (finding->in_baseline)
            continue;
        if (finding->severity > SEVERITY_NOTE)
            print_line(out, STYLE_DIM,
                       "  `ctxsan explain %s` tells more; --full-stacks shows every frame.",
                       checks[finding->check].name);
        else if (!report->request->notes)
            print_line(out, STYLE_DIM, "  --notes tells the story of each note.");
        return;
    }
}

void format_text(struct report *report, FILE *file) {
    const struct printer out = printer_for(file, report->request->colour);
    if (report->first)
        text_run(&out, report);
    text_findings(&out, report);
    text_memory(&out, report);
    text_contexts(&out, report);
    struct table live = text_live_table(report);
    if (live.rows.count) {
        print_line(&out, STYLE_BOLD, "Live contexts by call site");
        table_print(&live, &out);
        print_newline(&out);
    }
    text_gpus(&out, report);
    print_rules(&out, report);
    text_caveats(&out, report);
    text_verdict(&out, report);
    print_next_step(&out, report);
}
