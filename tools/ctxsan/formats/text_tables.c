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

/* The contexts that one line opened on one GPU, and that came to the same end. */
struct context_row {
    const struct process *process;
    const struct context *first;
    struct process_list processes;
    const char *state;
    int64_t count, cost;
};

static const char *id_of(const struct process *process, const struct context *context) {
    if (!context_cupti_missing(process, context))
        return pool_format("CUPTI %" PRId64, context->cupti_context);
    return context->driver_id == UNKNOWN ? "-" : pool_format("driver %" PRId64, context->driver_id);
}

static void add_context_row(struct table *table, struct report *report,
                            const struct context_row *row) {
    const struct context *context = row->first;
    const char *which = pool_format("#%" PRId64, context->id);
    if (row->count > (int64_t)row->processes.count)
        which = pool_format("%s and %" PRId64 " more", which, row->count - 1);
    TABLE_ROW(
        table, describe_processes(&row->processes), which, context_kind_names[context->kind],
        number_or_dash(context->device->ordinal),
        row->count == 1 ? id_of(row->process, context) : "-", row->state,
        pool_format("%s%s", describe_duration(row->cost), row->count > 1 ? " in all" : ""),
        pool_format("%s%s", describe_size(context_memory(context)), row->count > 1 ? " each" : ""),
        context->adopted
            ? "origin not seen"
            : describe_opening(report, context_opening(report, row->process, context)));
}

/* The table places a fault among the process's other contexts. For a job it would bury the
 * findings. */
static bool wants_contexts(const struct report *report) {
    if (report->request->notes)
        return true;
    if (report->processes.count != 1 || report->processes.items[0]->contexts.count < 2 ||
        !(report->totals[SEVERITY_ERROR] + report->totals[SEVERITY_WARNING]))
        return false;
    const struct process *process = report->processes.items[0];
    for (size_t i = 0; i < process->contexts.count; i++) {
        const struct context *context = context_at(process, i);
        bool plain =
            context->kind == CONTEXT_PRIMARY && context->device == context_at(process, 0)->device;
        if (!plain && (!context->finding || context->finding->severity == SEVERITY_NOTE))
            return true;
    }
    return false;
}

void text_contexts(const struct printer *out, struct report *report) {
    ARRAY(struct context_row *) rows = {0};
    struct map by_site = {0};
    for (size_t i = 0, count = wants_contexts(report) ? report->processes.count : 0; i < count;
         i++) {
        const struct process *process = report->processes.items[i];
        for (size_t j = 0; j < process->contexts.count; j++) {
            const struct context *context = context_at(process, j);
            const char *state = describe_state(process, context);
            const uint64_t key[] = {event_stack(report, &context->began)->place_hash, context->kind,
                                    (uint64_t)context->device->ordinal, (uintptr_t)state};
            struct context_row **slot = (struct context_row **)map_slot(&by_site, key, sizeof key);
            if (!*slot) {
                *slot = pool_alloc(sizeof **slot);
                **slot = (struct context_row){process, context, {0}, state, 0, UNKNOWN};
                ARRAY_ADD(rows, *slot);
            }
            struct context_row *row = *slot;
            process_list_add(&row->processes, process);
            row->count += 1 + (int64_t)context->unlisted;
            if (context_cost(context) != UNKNOWN)
                row->cost = (row->cost > 0 ? row->cost : 0) + context_cost(context) +
                            (context->unlisted_cost > 0 ? context->unlisted_cost : 0);
        }
    }
    if (!rows.count)
        return;
    struct table table = {0};
    TABLE_ROW(&table, report->processes.count > 1 ? "process" : NULL, "context", "kind", "GPU",
              "ID", "state", "set-up time", "overhead", "opened at");
    for (size_t i = 0; i < rows.count && i < MAX_ROWS; i++)
        add_context_row(&table, report, rows.items[i]);
    print(out, STYLE_BOLD, "Contexts");
    print_line(out, STYLE_DIM,
               " (overhead: an estimate of the GPU memory that one takes when empty)");
    table_print(&table, out);
    if (rows.count > MAX_ROWS)
        print_line(out, STYLE_DIM, "  and %zu more; --format json or html lists them all",
                   rows.count - MAX_ROWS);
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
    bool warned = false;
    for (size_t i = 0; i < report->findings.count; i++)
        warned |= report->findings.items[i]->check == CHECK_STRAY_CONTEXT &&
                  is_told_in_full(report, report->findings.items[i]);
    if (!gpus.count || !(warned || (report->request->notes && report->processes.count > 1)))
        return;
    struct table table = {0};
    TABLE_ROW(&table, "host", "GPU", "name", "contexts held by", "overhead",
              wasted ? "wasted by strays" : NULL);
    /* Those with waste come first, so that a table that is cut keeps them. */
    size_t rows = 0;
    for (int with_waste = 1; with_waste >= (wasted && !report->request->notes); with_waste--)
        for (size_t i = 0; i < gpus.count; i++)
            if ((gpus.items[i]->wasted > 0) == with_waste && rows++ < MAX_ROWS)
                add_gpu_row(&table, gpus.items[i]);
    print_line(out, STYLE_BOLD, "GPUs");
    table_print(&table, out);
    if (rows > MAX_ROWS)
        print_line(
            out, STYLE_DIM, "  and %zu more%s", rows - MAX_ROWS,
            wasted ? pool_format(", with an estimated %s wasted on all GPUs", describe_size(wasted))
                   : "");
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
        TABLE_ROW(&table, "alive", "overhead", "opened at");
    for (size_t i = 0; i < sites.count && i < MAX_ROWS; i++)
        TABLE_ROW(&table, pool_format("%zu", sites.items[i]->count),
                  describe_size(sites.items[i]->memory),
                  describe_opening(report, sites.items[i]->opening));
    if (sites.count > MAX_ROWS)
        TABLE_ROW(&table, "", "", pool_format("and %zu more call sites", sites.count - MAX_ROWS));
    return table;
}
