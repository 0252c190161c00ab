/* Who holds memory, as text. */
#include "lib/common/sizes.h"
#include "tools/ctxsan/formats/status.h"
#include "tools/ctxsan/formats/text.h"
#include "tools/ctxsan/report/describe.h"

#include <inttypes.h>

enum {
    MAX_ROWS = 16,
    MAX_LINES = 8,
    MAX_LIBRARIES = 8,
    MAX_LIBRARIES_IN_A_ROW = 3
};

static const char *size_of(int64_t bytes) {
    return bytes < 0 ? "?" : !bytes ? "-" : intern(size_text(bytes).text);
}

static const char *held_heading(const struct process *process) {
    return process_has_ended(process) ? "at the end" : "now";
}

static void print_indented(const struct printer *out, const struct table *table) {
    if (table->rows.count > 1) {
        table_print(table, out);
        print_newline(out);
    }
}

static void print_libraries(const struct printer *out, struct report *report,
                            const struct process *process, const struct memory_place *place) {
    struct memory_holders sums = memory_sums(report, place, SUM_BY_LIBRARY);
    if (sums.count < 2)
        return;
    struct table table = {0};
    TABLE_ROW(&table, "", held_heading(process), "at the peak", "library");
    for (size_t i = 0; i < sums.count && i < MAX_LIBRARIES; i++)
        TABLE_ROW(&table, "", size_of(sums.items[i].bytes), size_of(sums.items[i].at_peak),
                  sums.items[i].library);
    print_indented(out, &table);
}

static void print_lines(const struct printer *out, struct report *report,
                        const struct process *process, const struct memory_place *place) {
    struct memory_holders sums = memory_sums(report, place, SUM_BY_LINE);
    struct table table = {0};
    TABLE_ROW(&table, "", held_heading(process), "at the peak", "kind", "library", "allocated at");
    int64_t rest = 0;
    for (size_t i = 0; i < sums.count; i++) {
        const struct memory_holder *sum = &sums.items[i];
        const char *line = describe_users_line(report, &sum->event);
        if (i < MAX_LINES)
            TABLE_ROW(&table, "", size_of(sum->bytes), size_of(sum->at_peak), sum->kind,
                      sum->event.call ? sum->library : "", line);
        else
            rest = memory_amount(rest + memory_amount(sum->bytes));
    }
    if (sums.count > MAX_LINES)
        TABLE_ROW(&table, "", size_of(rest), "", "", "",
                  describe_count(sums.count - MAX_LINES, "more line", "more lines"));
    print_indented(out, &table);
}

static void print_real(const struct printer *out, const struct device *device,
                       const struct memory_place *place) {
    const char *estimate =
        device && device->memory > 0
            ? pool_format("; its contexts take an estimated %s", size_of(device->memory))
            : "";
    if (place->real > place->bytes)
        print_line(out, STYLE_PLAIN,
                   "    NVML counts %s for the process, so %s is unaccounted for%s",
                   size_of(place->real), size_of(place->real - place->bytes), estimate);
    else if (place->real != UNKNOWN)
        print_line(out, STYLE_PLAIN, "    NVML counts %s for the process", size_of(place->real));
    else if (place->why_no_real)
        print_line(out, STYLE_PLAIN, "    the real total is unknown: %s%s", place->why_no_real,
                   estimate);
    if (place->gpu_total != UNKNOWN)
        print_line(out, STYLE_PLAIN, "    all processes together use %s of the GPU's %s",
                   size_of(place->gpu_used), size_of(place->gpu_total));
}

static void print_place(const struct printer *out, struct report *report,
                        const struct process *process, const struct memory_place *place) {
    const struct device *device =
        place->index < MAX_DEVICES ? id_table_find(&process->devices, place->index) : NULL;
    print(out, STYLE_BOLD, "  %s", memory_place_name(place));
    print(out, STYLE_PLAIN,
          "%s: ", device && device->name ? pool_format(" (%s)", device->name) : "");
    print(out, STYLE_BOLD, "%s", place->bytes ? size_of(place->bytes) : "nothing");
    print_line(out, STYLE_PLAIN, " allocated %s%s", held_heading(process),
               place->peak ? pool_format(", %s at the peak", size_of(place->peak)) : "");
    print_real(out, device, place);
    print_newline(out);
    print_libraries(out, report, process, place);
    print_lines(out, report, process, place);
}

/* Processes whose places read alike share a row. */
struct row {
    struct process_list processes;
    const struct memory_place *place;
    const char *held_by;
    bool several_gpus;
};

static const char *describe_libraries(struct report *report, const struct memory_place *place) {
    struct memory_holders sums = memory_sums(report, place, SUM_BY_LIBRARY);
    const char *text = "";
    for (size_t i = 0; i < sums.count && i < MAX_LIBRARIES_IN_A_ROW && sums.items[i].bytes; i++)
        text = pool_format("%s%s%s %s", text, i ? ", " : "", sums.items[i].library,
                           size_of(sums.items[i].bytes));
    return intern(text);
}

static int by_oddness(const void *left, const void *right) {
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    bool a_gpu = a->place->index < MAX_DEVICES, b_gpu = b->place->index < MAX_DEVICES;
    return a_gpu != b_gpu ? COMPARE(b_gpu, a_gpu)
           : a->processes.count != b->processes.count
               ? COMPARE(a->processes.count, b->processes.count)
           : a->place->bytes != b->place->bytes
               ? COMPARE(b->place->bytes, a->place->bytes)
               : COMPARE(a->processes.items[0]->index, b->processes.items[0]->index);
}

static void print_rows(const struct printer *out, struct report *report,
                       struct process_list processes) {
    ARRAY(struct row *) rows = {0};
    struct map by_look = {0};
    bool any_real = false;
    for (size_t i = 0; i < processes.count; i++) {
        const struct process *process = processes.items[i];
        for (size_t j = 0; j < process->memory->places.count; j++) {
            const struct memory_place *place = process->memory->places.items[j];
            const char *look[] = {place->index < MAX_DEVICES ? NULL : memory_place_name(place),
                                  intern(size_of(place->bytes)), intern(size_of(place->peak)),
                                  intern(size_of(place->real)), describe_libraries(report, place)};
            struct row **row = (struct row **)map_slot(&by_look, look, sizeof look);
            if (!*row) {
                *row = pool_alloc(sizeof **row);
                **row = (struct row){.place = place, .held_by = look[4]};
                ARRAY_ADD(rows, *row);
            }
            (*row)->several_gpus |= (*row)->place->index != place->index;
            any_real |= place->real != UNKNOWN;
            process_list_add(&(*row)->processes, process);
        }
    }
    ARRAY_SORT(rows, by_oddness);
    struct table table = {0};
    TABLE_ROW(&table, "process", "where", "allocated", "at the peak", any_real ? "by NVML" : NULL,
              "held by");
    for (size_t i = 0; i < rows.count && i < MAX_ROWS; i++) {
        const struct row *row = rows.items[i];
        TABLE_ROW(&table, describe_processes(&row->processes),
                  row->several_gpus ? "various GPUs" : memory_place_name(row->place),
                  size_of(row->place->bytes), size_of(row->place->peak),
                  row->place->index < MAX_DEVICES ? size_of(row->place->real) : "", row->held_by);
    }
    table_print(&table, out);
    if (rows.count > MAX_ROWS)
        print_line(out, STYLE_DIM, "  and %zu more; --format json lists them all",
                   rows.count - MAX_ROWS);
    print_newline(out);
}

static int64_t gpu_memory_of(const struct process *process) {
    int64_t bytes = 0;
    for (size_t i = 0; i < process->memory->places.count; i++) {
        const struct memory_place *place = process->memory->places.items[i];
        if (place->index < MAX_DEVICES)
            bytes += process_has_ended(process) ? place->peak : place->bytes;
    }
    return bytes;
}

void text_holdings(const struct printer *out, struct report *report,
                   struct process_list processes) {
    struct process_list holding = {0};
    const struct process *largest = NULL;
    for (size_t i = 0; i < processes.count; i++) {
        const struct process *process = processes.items[i];
        if (!process->memory || !process->memory->places.count)
            continue;
        process_list_add(&holding, process);
        if (!largest || gpu_memory_of(process) > gpu_memory_of(largest))
            largest = process;
    }
    if (!largest)
        return;
    if (holding.count > 1) {
        print_line(out, STYLE_BOLD, "Memory");
        print_rows(out, report, holding);
    }
    print(out, STYLE_BOLD, "Memory%s%s", report->processes.count > 1 ? " of " : "",
          report->processes.count > 1 ? describe_process(largest) : "");
    print_line(out, STYLE_DIM, "%s",
               holding.count == 1         ? ""
               : largest->rank == UNKNOWN ? ", which holds most"
                                          : ", which holds most; --rank shows another");
    if (largest->memory->partial)
        print_line(out, STYLE_WARNING, "  some holders could not be read, and are missing below");
    for (unsigned index = 0; index < PLACE_COUNT; index++)
        if (memory_place_at(largest, index))
            print_place(out, report, largest, memory_place_at(largest, index));
}

/* The note tells only the totals of other processes; their lines are here. */
static bool shows_shared_shortage(const struct report *report) {
    for (size_t i = 0; report->processes.count > 1 && i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        if (finding->check == CHECK_OUT_OF_MEMORY && is_told_in_full(report, finding) &&
            field_items(field(finding->extra, "memory"), "other_processes"))
            return true;
    }
    return false;
}

void text_memory(const struct printer *out, struct report *report) {
    struct process_list all = {0};
    bool ended_waiting = false;
    for (size_t i = 0; i < report->processes.count; i++) {
        process_list_add(&all, report->processes.items[i]);
        ended_waiting |= report->processes.items[i]->waited != NULL;
    }
    /* A program that ended well may have killed a worker that it no longer needed. */
    const int *status = report->request->wait_status;
    if (ended_waiting && (!status || *status || report->request->notes))
        text_waits(out, report, wait_groups(report));
    if (report->request->notes || shows_shared_shortage(report))
        text_holdings(out, report, all);
}
