#include "shim/session/current_labels.h"

#include "lib/model/used_labels.h"
#include "shim/host/guard.h"
#include "shim/host/settings.h"

/* A stack of ignored checks is a chain of joins, each of which has all the checks so far. */
struct label_stack {
    uint32_t top;
    uint32_t depth;
    uint64_t unstored; /* pushes above `top`, too deep or without memory: its label still holds */
};

static struct label_stack of_process;
static bool has_first_label;
static __thread struct label_stack of_thread __attribute__((tls_model("initial-exec")));
static __thread struct label_stack ignored __attribute__((tls_model("initial-exec")));

static void set_top(struct label_stack *stack, uint32_t label) {
    uint32_t old = stack->top;
    label_hold(label, +1);
    stack->top = label;
    label_hold(old, -1);
}

/* CTXSAN_LABEL lies under all that the program pushes, and no pop takes it. */
static struct label_stack *stack_of(enum label_scope scope) {
    if (!has_first_label && *settings.label)
        set_top(&of_process, label_nest(0, settings.label));
    has_first_label = true;
    return scope == SCOPE_PROCESS ? &of_process : scope == SCOPE_THREAD ? &of_thread : &ignored;
}

uint32_t current_label(void) {
    return label_join(stack_of(SCOPE_PROCESS)->top, of_thread.top, label_ignored(ignored.top));
}

static void publish(struct model *open, enum label_scope scope) {
    if (open && scope == SCOPE_PROCESS) {
        FOR_EACH_THREAD (open, thread)
            if (thread->live)
                RELAXED_STORE(thread->label,
                              label_rejoin(RELAXED_LOAD(thread->label), of_process.top));
    } else if (open && local.self) {
        RELAXED_STORE(local.self->label, current_label());
    }
    if (!labels_sweep_is_due())
        return;
    if (open)
        model_keep_labels(open);
    labels_sweep();
}

static bool has_room(const struct label_stack *stack) {
    return !stack->unstored && stack->depth < MAX_LABEL_DEPTH;
}

static void push(struct model *open, enum label_scope scope, uint32_t label) {
    struct label_stack *stack = stack_of(scope);
    if (!label) {
        stack->unstored++;
        return;
    }
    stack->depth++;
    set_top(stack, label);
    publish(open, scope);
}

void current_labels_push(struct model *open, enum label_scope scope, const char *text) {
    const struct label_stack *stack = stack_of(scope);
    push(open, scope, has_room(stack) ? label_nest(stack->top, text) : 0);
}

void current_labels_ignore(struct model *open, check_set checks_to_add) {
    check_set all = label_ignored(ignored.top) | checks_to_add;
    /* With no check at all there is no join, but the push must still be there to pop. */
    uint32_t label = !has_room(&ignored) ? 0
                     : all               ? label_join(ignored.top, 0, all)
                                         : label_nest(ignored.top, "");
    push(open, SCOPE_IGNORED, label);
}

void current_labels_pop(struct model *open, enum label_scope scope) {
    struct label_stack *stack = stack_of(scope);
    if (stack->unstored) {
        stack->unstored--;
    } else if (stack->depth) {
        stack->depth--;
        set_top(stack, label_outer(stack->top));
        publish(open, scope);
    }
}

void current_labels_end_thread(void) {
    set_top(&of_thread, 0);
    set_top(&ignored, 0);
    of_thread = ignored = (struct label_stack){0};
}
