/* The JSON report, which is also the format of a baseline. */
#include "tools/ctxsan/formats/formats.h"
#include "tools/ctxsan/formats/json_parts.h"
#include "tools/ctxsan/report/contexts.h"
#include "tools/ctxsan/report/describe.h"

static void write_summary(struct json *json, const struct report *report) {
    json_open_line(json, "summary", '{');
    json_number(json, "errors", (int64_t)report->totals[SEVERITY_ERROR]);
    json_number(json, "warnings", (int64_t)report->totals[SEVERITY_WARNING]);
    json_number(json, "notes", (int64_t)report->totals[SEVERITY_NOTE]);
    json_number(json, "suppressed", (int64_t)report->suppressed.count);
    json_number(json, "in_baseline", (int64_t)report->known);
    json_number(json, "fixed", (int64_t)report->fixed);
    json_number(json, "exit_status", report_status(report));
    json_text(json, "line", describe_verdict(report));
    json_close(json, '}');
}

static void write_gpu(struct json *json, const struct gpu *gpu) {
    json_open(json, NULL, '{');
    json_text(json, "host", gpu->host);
    json_text(json, "uuid", gpu->device->uuid);
    json_text(json, "name", gpu->device->name);
    json_number(json, "estimated_memory", gpu->memory);
    json_number(json, "wasted_memory", gpu->wasted);
    struct process_list holders = {0};
    json_open(json, "holders", '[');
    for (size_t i = 0; i < gpu->holders.count; i++) {
        const struct gpu_holder *holder = &gpu->holders.items[i];
        process_list_add(&holders, holder->process);
        json_open_line(json, NULL, '{');
        json_number(json, "process", (int64_t)holder->process->index);
        json_number(json, "rank", holder->process->rank);
        json_number(json, "device", holder->device->ordinal);
        json_number(json, "wasted_memory", device_wasted(holder->device));
        json_close(json, '}');
    }
    json_close(json, ']');
    if (json->in_html)
        json_text(json, "where", describe_processes(&holders));
    json_close(json, '}');
}

static void write_rule(struct json *json, const struct listed_suppression *rule) {
    json_open_line(json, NULL, '{');
    json_text(json, "rule", rule->text);
    json_text(json, "file", rule->path);
    json_number(json, "line", rule->suppression.line);
    json_number(json, "count", (int64_t)rule->uses);
    json_close(json, '}');
}

static void write_caveat(struct json *json, const struct caveat *caveat) {
    json_open_line(json, NULL, '{');
    json_text(json, "message", caveat->text);
    json_open(json, "processes", '[');
    for (size_t i = 0; i < caveat->processes.count; i++)
        json_number(json, NULL, (int64_t)caveat->processes.items[i]->index);
    json_close(json, ']');
    if (json->in_html)
        json_text(json, "where", describe_processes(&caveat->processes));
    json_close(json, '}');
}

void json_report_members(struct json *json, struct report *report) {
    json_number(json, "version", REPORT_VERSION);
    json_text(json, "tool", CTXSAN_VERSION);
    json_text(json, "run", report->run);
    json_text(json, "command", report->first ? report->first->command : NULL);
    json_text(json, "title", report->first ? report->first->setup.title : NULL);
    json_number(json, "start_sec", report->first ? report->start / 1000000000 : UNKNOWN);
    json_number(json, "start_nsec", report->first ? report->start % 1000000000 : UNKNOWN);
    write_summary(json, report);
    json_open_line(json, "coverage", '{');
    json_number(json, "unlogged", (int64_t)report->coverage.unlogged);
    json_number(json, "unread", (int64_t)report->coverage.unread);
    json_number(json, "lossy", (int64_t)report->coverage.lossy);
    json_number(json, "missing_ranks", (int64_t)report->coverage.missing_ranks);
    json_close(json, '}');

    json_open(json, "findings", '[');
    for (size_t i = 0; i < report->findings.count; i++)
        json_finding(json, report, report->findings.items[i]);
    json_close(json, ']');

    json_open(json, "suppressed", '[');
    for (size_t i = 0; i < report->suppressed.count && !json->in_html; i++)
        json_finding(json, report, report->suppressed.items[i]);
    json_close(json, ']');

    json_open(json, "suppressions", '[');
    for (size_t i = 0; i < report->suppressions.count; i++)
        write_rule(json, report->suppressions.items[i]);
    json_close(json, ']');

    json_open(json, "caveats", '[');
    for (size_t i = 0; i < report->caveats.count; i++)
        write_caveat(json, report->caveats.items[i]);
    json_close(json, ']');

    struct gpu_list gpus = report_gpus(report);
    json_open(json, "gpus", '[');
    for (size_t i = 0; i < gpus.count; i++)
        write_gpu(json, gpus.items[i]);
    json_close(json, ']');

    json_open(json, "processes", '[');
    for (size_t i = 0; i < report->processes.count; i++)
        json_process(json, report, report->processes.items[i]);
    json_close(json, ']');
}

void format_json(struct report *report, FILE *file) {
    struct json json = {.file = file};
    json_open(&json, NULL, '{');
    json_report_members(&json, report);
    json_close(&json, '}');
}
