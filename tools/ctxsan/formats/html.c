/* One page that needs nothing else: tools/ctxsan/formats/html/, with the report as data. */
#include "tools/ctxsan/formats/formats.h"
#include "tools/ctxsan/formats/html_memory.h"
#include "tools/ctxsan/report/contexts.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/util/embed.h"
#include "tools/ctxsan/util/files.h"

#include <inttypes.h>
#include <string.h>

EMBED(html_page, "tools/ctxsan/formats/html/page.html");
EMBED(html_style, "tools/ctxsan/formats/html/style.css");
EMBED(html_common, "tools/ctxsan/formats/html/common.js");
EMBED(html_lanes, "tools/ctxsan/formats/html/lanes.js");
EMBED(html_timeline, "tools/ctxsan/formats/html/timeline.js");
EMBED(html_story, "tools/ctxsan/formats/html/story.js");
EMBED(html_findings, "tools/ctxsan/formats/html/findings.js");
EMBED(html_tables, "tools/ctxsan/formats/html/tables.js");
EMBED(html_memory, "tools/ctxsan/formats/html/memory.js");
EMBED(html_main, "tools/ctxsan/formats/html/main.js");

static void write_steps(struct json *json, const struct context *context) {
    json_open(json, "steps", '[');
    for (const struct step *step = context->history; step; step = step->next) {
        if (step->kind == STEP_BOUND || step->kind == STEP_ENDED)
            continue;
        json_open(json, NULL, '[');
        json_number(json, NULL, step->event.time);
        json_text(json, NULL, describe_step(context, step));
        json_text(json, NULL, step->holder);
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void write_context(struct json *json, struct report *report, const struct process *process,
                          const struct context *context) {
    struct opening opening = context_opening(report, process, context);
    json_open(json, NULL, '{');
    json_number(json, "id", context->id);
    json_text(json, "kind", context_kind_names[context->kind]);
    json_number(json, "gpu", context->device->ordinal);
    json_number(json, "cupti", real_cupti_id(process, context->cupti_context));
    json_number(json, "driver", context->driver_id);
    json_number(json, "from", context_start(context));
    json_number(json, "to", context_finish(process, context));
    json_text(json, "state", describe_state(process, context));
    json_flag(json, "end_unseen", !context->end && process->ending == ENDING_UNKNOWN);
    json_number(json, "cost", context_cost(context));
    json_number(json, "memory", context_memory(context));
    json_text(json, "opened",
              context->adopted ? "origin not seen" : describe_opening(report, opening));
    json_number(json, "finding", context->finding ? (int64_t)context->finding->order : UNKNOWN);
    write_steps(json, context);
    json_close(json, '}');
}

static void write_thread(struct json *json, const struct traced_thread *thread) {
    json_open(json, NULL, '{');
    json_number(json, "tid", thread->thread.tid);
    json_text(json, "name", thread->thread.name);
    json_open(json, "times", '[');
    for (size_t i = 0; i < thread->switches.count; i++)
        json_number(json, NULL, thread->switches.items[i].time);
    json_close(json, ']');
    json_open(json, "contexts", '[');
    for (size_t i = 0; i < thread->switches.count; i++)
        json_number(json, NULL, thread->switches.items[i].context);
    json_close(json, ']');
    json_close(json, '}');
}

static void write_timeline(struct json *json, struct report *report,
                           const struct process *process) {
    json_open(json, NULL, '{');
    json_text(json, "name", describe_process(process));
    json_text(json, "ending", describe_ending(process));
    json_number(json, "end", process->last_time);
    json_flag(json, "exact", process->setup.faults == FAULTS_EXACT);
    html_memory_members(json, report, process);
    json_open(json, "contexts", '[');
    for (size_t i = 0; i < process->contexts.count; i++)
        write_context(json, report, process, context_at(process, i));
    json_close(json, ']');
    json_open(json, "threads", '[');
    for (size_t i = 0; i < process->threads.count; i++)
        write_thread(json, process->threads.items[i]);
    json_close(json, ']');
    json_close(json, '}');
}

static void write_data(struct report *report, FILE *file) {
    struct json json = {.file = file, .in_html = true};
    json_open(&json, NULL, '{');
    json_report_members(&json, report);
    json_text(&json, "verdict", describe_verdict(report));
    json_text(&json, "started", report->first ? describe_date(report->start) : NULL);
    json_flag(&json, "full_stacks", report->request->full_stacks);
    json_flag(&json, "notes", report_wants_notes(report));
    json_open(&json, "timelines", '[');
    for (size_t i = 0; i < report->processes.count; i++)
        write_timeline(&json, report, report->processes.items[i]);
    json_close(&json, ']');
    json_close(&json, '}');
}

/* Copies the page up to `marker`, and returns the rest. */
static const char *copy_until(const char *page, const char *marker, FILE *file) {
    const char *found = strstr(page, marker);
    fwrite(page, 1, (size_t)(found - page), file);
    return found + strlen(marker);
}

void format_html(struct report *report, FILE *file) {
    const char *const scripts[] = {html_common,   html_lanes,  html_timeline, html_story,
                                   html_findings, html_tables, html_memory,   html_main};
    const char *page = copy_until(html_page, "/* style */", file);
    fputs(html_style, file);
    page = copy_until(page, "/* data */", file);
    write_data(report, file);
    page = copy_until(page, "/* scripts */", file);
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        fputs(scripts[i], file);
    fputs(page, file);
}
