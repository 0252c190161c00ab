/* The tables of the text report: contexts, GPUs, and what is alive in a running process. */
#include "tools/ctxsan/formats/text.h"

#include "tools/ctxsan/report/contexts.h"
#include "tools/ctxsan/report/describe.h"

#include <inttypes.h>

enum {
    MAX_ROWS = 20
};

static const char *number_or_dash(int64_t number) {
    return number == UNKNOWN ? "-" : pool_format("%" PRId64, number);
}

static void add_context_row(struct table *table, struct report *report,
                            const struct process *process, const struct context *context) {
    const char *id = !context_cupti_missing(process, context)
                         ? pool_format("CUPTI %" PRId64, context->cupti_context)
                     : context->driver_id != UNKNOWN
                         ? pool_format("driver %" PRId64, context->driver_id)
                         : "-";
    TABLE_ROW(table,
              process->rank == UNKNOWN ? pool_format("pid %d", process->pid)
                                       : pool_format("rank %d", process->rank),
              pool_format("#%" PRId64, context->id), context_kind_names[context->kind],
              number_or_dash(context->device->ordinal), id, describe_state(process, context),
              describe_duration(context_cost(context)), describe_size(context_memory(context)),
              context->adopted
                  ? "origin not seen"
                  : describe_opening(report, context_opening(report, process, context)));
}

void text_contexts(const struct printer *out, struct report *report) {
    struct table table = {0};
    TABLE_ROW(&table, report->processes.count > 1 ? "process" : NULL, "context", "kind", "GPU",
              "ID", "state", "time", "est. memory", "opened at");
    size_t total = 0;
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = report->processes.items[i];
        for (size_t j = 0; j < process->contexts.count && table.rows.count <= MAX_ROWS; j++)
            add_context_row(&table, report, process, context_at(process, j));
        total += process->contexts.count;
    }
    if (!total)
        return;
    print_line(out, STYLE_BOLD, "Contexts");
    table_print(&table, out);
    if (total > MAX_ROWS)
        print_line(out, STYLE_DIM, "  and %zu more; --format json or html lists them all",
                   total - MAX_ROWS);
    print_newline(out);
}

static void add_gpu_row(struct table *table, const struct gpu *gpu) {
    struct process_list holders = {0}, wasters = {0};
    for (size_t i = 0; i < gpu->holders.count; i++) {
        process_list_add(&holders, gpu->holders.items[i].process);
        if (gpu->holders.items[i].device->wasted)
            process_list_add(&wasters, gpu->holders.items[i].process);
    }
    TABLE_ROW(table, gpu->host, gpu->device->uuid ? gpu->device->uuid : "?", gpu->device->name,
              describe_processes(&holders), describe_size(gpu->memory),
              gpu->wasted ? pool_format("%s by %s", describe_size(gpu->wasted),
                                        describe_processes(&wasters))
                          : "-");
}

void text_gpus(const struct printer *out, const struct report *report) {
    struct gpu_list gpus = report_gpus(report);
    int64_t wasted = 0;
    for (size_t i = 0; i < gpus.count; i++)
        wasted += gpus.items[i]->wasted;
    if (!gpus.count || (report->processes.count == 1 && !wasted))
        return;
    struct table table = {0};
    TABLE_ROW(&table, "host", "GPU", "name", "contexts held by", "est. memory", "wasted by strays");
    /* Those with waste come first, so that a table that is cut keeps them. */
    for (int with_waste = 1; with_waste >= 0; with_waste--)
        for (size_t i = 0; i < gpus.count && table.rows.count <= MAX_ROWS; i++)
            if ((gpus.items[i]->wasted > 0) == with_waste)
                add_gpu_row(&table, gpus.items[i]);
    print_line(out, STYLE_BOLD, "GPUs");
    table_print(&table, out);
    if (gpus.count > MAX_ROWS)
        print_line(out, STYLE_DIM, "  and %zu more, with an estimated %s wasted on all GPUs",
                   gpus.count - MAX_ROWS, describe_size(wasted));
    print_newline(out);
}

struct live_site {
    struct opening opening;
    size_t count, order;
    int64_t memory;
};

static int by_count(const void *left, const void *right) {
    const struct live_site *a = *(struct live_site *const *)left;
    const struct live_site *b = *(struct live_site *const *)right;
    return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->order, b->order);
}

struct table text_live_table(struct report *report) {
    ARRAY(struct live_site *) sites = {0};
    struct map by_line = {0};
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = report->processes.items[i];
        for (size_t j = 0; j < process->contexts.count && process->ending == ENDING_RUNNING; j++) {
            const struct context *context = context_at(process, j);
            if (context->end)
                continue;
            uint64_t key = event_stack(report, &context->began)->place_hash;
            struct live_site **slot = (struct live_site **)map_slot(&by_line, &key, sizeof key);
            if (!*slot) {
                *slot = pool_alloc(sizeof **slot);
                (*slot)->opening = context_opening(report, process, context);
                (*slot)->order = sites.count;
                ARRAY_ADD(sites, *slot);
            }
            (*slot)->count++;
            (*slot)->memory += context_memory(context) > 0 ? context_memory(context) : 0;
        }
    }
    ARRAY_SORT(sites, by_count);
    struct table table = {0};
    if (sites.count)
        TABLE_ROW(&table, "alive", "est. memory", "opened at");
    for (size_t i = 0; i < sites.count && i < MAX_ROWS; i++)
        TABLE_ROW(&table, pool_format("%zu", sites.items[i]->count),
                  describe_size(sites.items[i]->memory),
                  describe_opening(report, sites.items[i]->opening));
    if (sites.count > MAX_ROWS)
        TABLE_ROW(&table, "", "", pool_format("and %zu more call sites", sites.count - MAX_ROWS));
    return table;
}
