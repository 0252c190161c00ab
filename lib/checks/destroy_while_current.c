/* The rare call that ends a context looks at the stack of every thread that has bound it. */
#include "lib/checks/context_checks.h"
#include "lib/findings/findings.h"
#include "lib/findings/print.h"
#include "lib/model/binders.h"
#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"
#include "lib/model/threads.h"

#include <stdio.h>

enum {
    THREADS_SHOWN = 3
};

struct holders {
    unsigned count;
    struct holding_thread {
        const struct thread *thread;
        struct stack_slot slot; /* a copy, since the thread runs on */
        bool on_top;
    } items[THREADS_SHOWN];
};

/* Adds the thread's topmost entry for `context` between two depths, if it has one. */
static void look(struct model *model, struct thread *thread, const struct context *context,
                 unsigned from, unsigned down_to, struct holders *holders) {
    for (unsigned depth = from; depth && depth >= down_to; depth--) {
        struct holding_thread holder = {.thread = thread, .on_top = depth == from};
        slot_bind(&holder.slot, RELAXED_LOAD(thread->slots[depth].handle),
                  RELAXED_LOAD(thread->slots[depth].bound));
        RELAXED_STORE(holder.slot.label, RELAXED_LOAD(thread->slots[depth].label));
        if (context_of_slot(model, &holder.slot) != context)
            continue;
        if (thread_is_live(model, thread) && holders->count++ < THREADS_SHOWN)
            holders->items[holders->count - 1] = holder;
        return;
    }
}

static void look_at_others(struct model *model, const struct thread *caller,
                           struct context *context, bool top_only, struct holders *holders) {
    FOR_EACH_BINDER (model, context, thread) {
        unsigned depth = thread_depth(thread);
        if (thread != caller)
            look(model, thread, context, depth, top_only ? depth : 1, holders);
    }
}

static void report(struct model *model, enum severity severity, const struct event *event,
                   const char *how, struct context *context, const struct holders *holders,
                   const char *help) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_DESTROY_WHILE_CURRENT, severity, event->stack))
        return;
    finding_add_event(&finding, how, event, context);
    for (unsigned i = 0; i < holders->count && i < THREADS_SHOWN; i++)
        finding_add_bound(&finding, holders->items[i].thread, &holders->items[i].slot);
    finding_add_created(&finding, context);
    char label[THREAD_LABEL_SIZE], more[40] = "";
    if (holders->count > 1)
        snprintf(more, sizeof more, " and %u more", holders->count - 1);
    finding_close(&finding, help, "%scontext #%u was %s while %s thread %s%s",
                  context->kind == CONTEXT_PRIMARY ? "primary " : "", context->id, how,
                  holders->items[0].on_top ? "current on" : "on the stack of",
                  thread_label(&holders->items[0].thread->who, label), more);
}

void check_destroy_while_current(struct model *model, struct thread *caller,
                                 struct context *context, bool pops) {
    const struct event *event = &context->ended;
    struct holders holders = {0};
    look_at_others(model, caller, context, false, &holders);
    if (holders.count) {
        report(model, SEVERITY_ERROR, event, "destroyed", context, &holders,
               "unbind it on that thread, or join the thread, before destroying it");
        return;
    }
    unsigned depth = thread_depth(caller);
    bool popped = pops && context_of_slot(model, thread_top(caller)) == context;
    look(model, caller, context, depth - popped, depth - popped, &holders);
    if (holders.count) {
        report(model, SEVERITY_ERROR, event, "destroyed", context, &holders,
               pops ? "pop it once for each push first: cuCtxDestroy pops only the top entry"
                    : "pop it first: cuGreenCtxDestroy leaves it current");
        return;
    }
    look(model, caller, context, depth, 1, &holders);
    if (holders.count)
        report(model, SEVERITY_NOTE, event, "destroyed", context, &holders,
               popped ? "none needed: the call pops it, so do not pop it again"
                      : "pop it first, or its dead entry becomes current when those above it go");
}

void check_primary_while_current(struct model *model, struct thread *caller,
                                 struct context *primary, const struct event *event, bool reset) {
    const char *how = reset ? "reset" : "released for the last time";
    struct holders holders = {0};
    look_at_others(model, caller, primary, true, &holders);
    if (holders.count && !reset) {
        report(model, SEVERITY_WARNING, event, how, primary, &holders,
               "let that thread retain the primary too, or unbind it before the last release");
        return;
    }
    look(model, caller, primary, thread_depth(caller), 1, &holders);
    if (holders.count)
        report(model, SEVERITY_NOTE, event, how, primary, &holders,
               "none needed, unless work follows before the primary is retained again");
}
