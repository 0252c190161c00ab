/* --context N: one context's life. */
#include "tools/ctxsan/formats/formats.h"
#include "tools/ctxsan/formats/text.h"
#include "tools/ctxsan/report/contexts.h"
#include "tools/ctxsan/report/describe.h"

#include <inttypes.h>

struct told_step {
    const struct step *first;
    size_t count;
};

static const char *with_time(const char *role, const struct event *event) {
    return event->time == UNKNOWN ? role
                                  : pool_format("[%.6f s] %s", (double)event->time / 1e9, role);
}

/* A loop that retains and releases is told once, with its count. */
static void print_history(const struct printer *out, struct report *report,
                          const struct process *process, const struct context *context) {
    ARRAY(struct told_step *) told = {0};
    struct map by_call = {0};
    for (const struct step *step = context->history; step; step = step->next) {
        const uintptr_t key[] = {step->kind, step->refused, (uintptr_t)step->event.stack,
                                 (uintptr_t)step->event.thread};
        struct told_step **slot = (struct told_step **)map_slot(&by_call, key, sizeof key);
        if (!*slot) {
            *slot = pool_alloc(sizeof **slot);
            (*slot)->first = step;
            ARRAY_ADD(told, *slot);
        }
        (*slot)->count++;
    }
    for (size_t i = 0; i < told.count; i++) {
        const struct step *step = told.items[i]->first;
        const char *role = describe_step(context, step);
        if (told.items[i]->count > 1)
            role = pool_format("%s %zu times", role, told.items[i]->count);
        if (step->holder)
            role = pool_format("%s for %s", role, step->holder);
        if (step->refused)
            role = pool_format("%s (refused: the driver had shut down)", role);
        text_event(out, report, process, with_time(role, &step->event), &step->event);
    }
}

static void print_life(const struct printer *out, struct report *report,
                       const struct process *process, const struct context *context) {
    print(out, STYLE_BOLD, "context #%" PRId64, context->id);
    print_line(out, STYLE_PLAIN, ": %s", describe_context(process, context));
    print_line(out, STYLE_PLAIN, "  handle 0x%" PRIx64 " in %s", context->handle,
               describe_process(process));
    if (context->primary)
        print_line(out, STYLE_PLAIN, "  its primary is context #%" PRId64, context->primary->id);
    print_line(out, STYLE_PLAIN, "  it cost %s and an estimated %s, and ran %s",
               describe_duration(context_cost(context)), describe_size(context_memory(context)),
               context->worked ? "kernels or copies" : "no kernel and no copy");
    print_newline(out);
    text_event(out, report, process, with_time(describe_beginning(context), &context->began),
               &context->began);
    print_history(out, report, process, context);
    if (!context->end)
        print_line(out, STYLE_BOLD, "  %s",
                   process->ending == ENDING_RUNNING ? "still alive" : "never ended");
    print_newline(out);
}

void format_life(struct report *report, FILE *file) {
    const struct printer out = printer_for(file, report->request->colour);
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = report->processes.items[i];
        const struct context *context = id_table_find(&process->contexts, report->request->context);
        if (context)
            print_life(&out, report, process, context);
    }
    text_findings(&out, report);
    text_caveats(&out, report);
    text_verdict(&out, report);
}
