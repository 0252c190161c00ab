#include "tools/ctxsan/formats/status.h"

#include "lib/common/sizes.h"
#include "tools/ctxsan/formats/json_parts.h"
#include "tools/ctxsan/formats/text.h"
#include "tools/ctxsan/report/describe.h"

#include <inttypes.h>

enum {
    STATUS_JSON_VERSION = 1,
    MAX_ROWS = 12
};

static struct process_list running_processes(const struct report *report) {
    struct process_list running = {0};
    for (size_t i = 0; i < report->processes.count; i++)
        if (!process_has_ended(report->processes.items[i]))
            process_list_add(&running, report->processes.items[i]);
    return running;
}

void status_text_waits(const struct printer *out, struct report *report) {
    size_t running = running_processes(report).count, all = report->processes.count;
    print(out, STYLE_BOLD, "ctxsan status: ");
    print_line(out, STYLE_PLAIN, "%s", report->first->setup.title);
    print_line(out, STYLE_DIM, "  run %s, started %s%s", report->run ? report->run : "?",
               describe_date(report->start),
               all == 1 ? "" : pool_format("; %zu of %zu processes have not ended", running, all));
    if (report->coverage.summary)
        print_line(out, STYLE_WARNING, "  %s", report->coverage.summary);
    print_newline(out);
    text_waits(out, report, wait_groups(report));
}

/* Contexts of one kind from one line, in whichever processes. */
struct context_row {
    struct process_list processes;
    const struct context *first;
    const char *opened_at;
    size_t count, order;
    int64_t bytes;
    bool several_gpus;
};

static int by_bytes(const void *left, const void *right) {
    const struct context_row *a = *(struct context_row *const *)left;
    const struct context_row *b = *(struct context_row *const *)right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->order, b->order);
}

static void count_context(struct context_row *row, const struct process *process,
                          const struct context *context) {
    int64_t bytes = memory_of_context(process, context->id);
    row->count++;
    row->bytes =
        bytes < 0 || row->bytes < 0 ? UNKNOWN : memory_amount(row->bytes + memory_amount(bytes));
    row->several_gpus |= context->device->ordinal != row->first->device->ordinal;
    process_list_add(&row->processes, process);
}

static void print_contexts(const struct printer *out, struct report *report,
                           struct process_list processes) {
    ARRAY(struct context_row *) rows = {0};
    struct map by_line = {0};
    for (size_t i = 0; i < processes.count; i++) {
        const struct process *process = processes.items[i];
        for (size_t j = 0; j < process->contexts.count; j++) {
            const struct context *context = context_at(process, j);
            if (context->end)
                continue;
            const char *line =
                intern(context->adopted
                           ? "origin not seen"
                           : describe_opening(report, context_opening(report, process, context)));
            /* A process with few contexts has a row for each. */
            bool apart = processes.count == 1 && process->contexts.count <= MAX_ROWS;
            const uintptr_t key[] = {(uintptr_t)line, context->kind, apart ? j : 0};
            struct context_row **row = (struct context_row **)map_slot(&by_line, key, sizeof key);
            if (!*row) {
                *row = pool_alloc(sizeof **row);
                **row =
                    (struct context_row){.first = context, .opened_at = line, .order = rows.count};
                ARRAY_ADD(rows, *row);
            }
            count_context(*row, process, context);
        }
    }
    if (!rows.count)
        return;
    ARRAY_SORT(rows, by_bytes);
    struct table table = {0};
    TABLE_ROW(&table, report->processes.count > 1 ? "process" : NULL, "context", "kind", "GPU",
              "owns", "opened at");
    for (size_t i = 0; i < rows.count && i < MAX_ROWS; i++) {
        const struct context_row *row = rows.items[i];
        int gpu = row->first->device->ordinal;
        TABLE_ROW(&table, describe_processes(&row->processes),
                  row->count == 1 ? pool_format("#%" PRId64, row->first->id)
                                  : pool_format("%zu of them", row->count),
                  context_kind_names[row->first->kind],
                  row->several_gpus ? "several"
                  : gpu == UNKNOWN  ? "?"
                                    : pool_format("%d", gpu),
                  row->bytes < 0 ? "?"
                  : row->bytes   ? intern(size_text(row->bytes).text)
                                 : "-",
                  row->opened_at);
    }
    print_line(out, STYLE_BOLD, "Contexts");
    table_print(&table, out);
    if (rows.count > MAX_ROWS)
        print_line(out, STYLE_DIM, "  and %zu more lines; --format json lists every context",
                   rows.count - MAX_ROWS);
    print_newline(out);
}

void status_text_memory(const struct printer *out, struct report *report) {
    struct process_list running = running_processes(report);
    text_holdings(out, report, running);
    print_contexts(out, report, running);
    size_t errors = report->totals[SEVERITY_ERROR], warnings = report->totals[SEVERITY_WARNING];
    if (errors || warnings)
        print_line(out, errors ? STYLE_ERROR : STYLE_WARNING,
                   "ctxsan: %s and %s so far; `ctxsan report` shows them",
                   describe_count(errors, "error", "errors"),
                   describe_count(warnings, "warning", "warnings"));
}

static void write_process(struct json *json, struct report *report, const struct process *process) {
    json_open(json, NULL, '{');
    json_number(json, "pid", process->pid);
    json_text(json, "host", process->host);
    json_number(json, "rank", process->rank);
    json_flag(json, "ended", process_has_ended(process));
    json_open(json, "contexts", '[');
    for (size_t i = 0; !process_has_ended(process) && i < process->contexts.count; i++) {
        const struct context *context = context_at(process, i);
        if (context->end)
            continue;
        json_open_line(json, NULL, '{');
        json_number(json, "id", context->id);
        json_text(json, "kind", context_kind_names[context->kind]);
        json_number(json, "device", context->device->ordinal);
        json_text(json, "uuid", context->device->uuid);
        json_number(json, "bytes", memory_of_context(process, context->id));
        json_frame(json, "opened_at", report, context_opening(report, process, context).frame);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_memory(json, report, process);
    json_close(json, '}');
}

void status_json(struct json *json, struct report *report) {
    json_number(json, "version", STATUS_JSON_VERSION);
    json_text(json, "run", report->run);
    json_number(json, "errors", (int64_t)report->totals[SEVERITY_ERROR]);
    json_number(json, "warnings", (int64_t)report->totals[SEVERITY_WARNING]);
    struct process_groups groups = wait_groups(report);
    json_open(json, "groups", '[');
    for (size_t i = 0; i < groups.count; i++) {
        json_open_line(json, NULL, '[');
        for (size_t j = 0; j < groups.items[i].processes.count; j++)
            json_number(json, NULL, (int64_t)groups.items[i].processes.items[j]->index);
        json_close(json, ']');
    }
    json_close(json, ']');
    json_open(json, "processes", '[');
    for (size_t i = 0; i < report->processes.count; i++)
        write_process(json, report, report->processes.items[i]);
    json_close(json, ']');
}
