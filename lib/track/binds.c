#include "lib/track/binds.h"

#include "lib/findings/findings.h"
#include "lib/findings/print.h"
#include "lib/findings/runtime_frames.h"
#include "lib/model/contexts.h"
#include "lib/model/threads.h"
#include "lib/model/trace.h"
#include "lib/track/uses.h"

static void log_bound(struct model *model, struct context *context, const struct event *event) {
    const unsigned most = sizeof context->bind_stacks / sizeof *context->bind_stacks;
    if (!context->logged || context->binds_logged == most)
        return;
    for (unsigned i = 0; i < context->binds_logged; i++)
        if (context->bind_stacks[i] == event->stack)
            return;
    context->bind_stacks[context->binds_logged++] = (uint16_t)event->stack;
    log_begin_event(&model->log, "bound", event);
    log_number(&model->log, "context", context->id);
    log_end(&model->log);
}

/* While one thread alone binds a green context, its binds need not look at other threads. */
static void note_green_binder(struct model *model, struct context *green, int tid) {
    if (!green->first_binder)
        green->first_binder = tid;
    if (green->first_binder != tid && !green->watched) {
        green->watched = true;
        model_advance(model);
    }
}

bool binds_resolve(struct model *model, struct thread *thread, uintptr_t handle,
                   stack_entry *bound) {
    struct context *context = context_by_handle(model, handle);
    struct event event = thread_event(thread, *bound);
    /* The runtime binds only primaries, so this is one that has taken a dead context's address. */
    if (context_has_ended(context) && context->kind != CONTEXT_PRIMARY &&
        runtime_frames_of(model, &event).from_runtime) {
        context_set_handle(model, context, 0);
        context = NULL;
    }
    bool green = context && context->kind == CONTEXT_GREEN;
    if (green)
        note_green_binder(model, context, thread->who.tid);
    *bound = context_entry(context, *bound);
    if (!context)
        return false;
    if (context->state == CONTEXT_ALIVE) {
        log_bound(model, context, &event);
        return !green || context->converted;
    }
    if (context->kind == CONTEXT_PRIMARY) /* binding an inactive one is legal */
        return true;
    if (context_has_ended(context) && !RELAXED_LOAD(model->shut_down))
        uses_report_dead_context(model, "made current", &event, context, NULL);
    return false;
}

struct context *binds_adopt(struct model *model, struct thread *thread, uintptr_t handle,
                            stack_entry bound) {
    struct context *context = context_by_handle(model, handle);
    if (context)
        return context;
    struct event event = thread_event(thread, bound);
    event.time = model->host.now();
    context = context_add(model, CONTEXT_CREATED, UNKNOWN, handle, &event, 0);
    if (context)
        context->adopted = true;
    return context;
}

void track_sync_with_driver(struct model *model, struct thread *thread, uintptr_t handle) {
    struct stack_slot *top = thread_top(thread);
    if (RELAXED_LOAD(top->handle) == handle)
        return;
    unsigned depth = thread_depth(thread);
    stack_entry bound = entry_from(OP_SET, NULL);
    if (!handle ||
        (RELAXED_LOAD(top->handle) && !thread->hidden && RELAXED_LOAD(top[-1].handle) == handle)) {
        thread->hidden = 0;
        thread_pop(thread, handle ? depth : 1, 0);
        return;
    }
    bound = context_entry(binds_adopt(model, thread, handle, bound), bound);
    thread_push(thread, depth ? depth - 1 : 0, handle, bound);
}

struct thread *binds_find_sharer(struct model *model, struct thread *thread) {
    uint32_t id = entry_context(RELAXED_LOAD(thread_top(thread)->bound));
    FOR_EACH_THREAD (model, other)
        if (other != thread && entry_context(RELAXED_LOAD(thread_top(other)->bound)) == id)
            return other;
    return NULL;
}

void binds_check_sharing(struct model *model, struct thread *thread) {
    struct context *green = context_of_slot(model, thread_top(thread));
    struct thread *other = green ? binds_find_sharer(model, thread) : NULL;
    if (!other)
        return;
    struct event theirs = thread_event(other, RELAXED_LOAD(thread_top(other)->bound));
    struct finding finding;
    if (!thread_is_live(model, other) ||
        !finding_open(&finding, model, CHECK_GREEN_SHARED, SEVERITY_WARNING, green->created.stack))
        return;
    theirs.who = other->who;
    finding_add_bound(&finding, thread, thread_top(thread));
    finding_add_event(&finding, "already made current", &theirs, green);
    finding_add_created(&finding, green);
    char one[THREAD_LABEL_SIZE], two[THREAD_LABEL_SIZE];
    finding_close(&finding, "give each thread its own green context, or share only its streams",
                  "green context #%u is current on both thread %s and thread %s", green->id,
                  thread_label(&other->who, one), thread_label(&thread->who, two));
}

/* How many slots the same stack pushed as pushed slot `depth`; 0 if no push opened that one. */
static unsigned times_pushed(const struct thread *thread, unsigned depth) {
    stack_entry pushed = RELAXED_LOAD(thread->slots[depth].pushed);
    unsigned count = 0;
    for (unsigned i = thread_depth(thread); i && entry_op(pushed) == OP_PUSH; i--) {
        stack_entry other = RELAXED_LOAD(thread->slots[i].pushed);
        count += entry_op(other) == OP_PUSH && entry_stack(other) == entry_stack(pushed);
    }
    return count;
}

static void report_push(struct model *model, struct thread *thread, unsigned depth,
                        enum severity severity, const char *what) {
    stack_entry pushed = RELAXED_LOAD(thread->slots[depth].pushed);
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_UNBALANCED_PUSH, severity, entry_stack(pushed)))
        return;
    struct event event = thread_event(thread, pushed);
    struct context *context = context_by_id(model, entry_context(pushed));
    finding_add_event(&finding, "pushed", &event, context);
    if (depth > 1)
        finding_add_bound(&finding, thread, &thread->slots[depth - 1]);
    finding_add_created(&finding, context);
    char label[THREAD_LABEL_SIZE];
    finding_close(&finding, "pop it on every path out of this code, or use cuCtxSetCurrent",
                  "context #%u was pushed and not popped on thread %s: %s", entry_context(pushed),
                  thread_label(&thread->who, label), what);
}

bool binds_keep_growing(const struct thread *thread) {
    unsigned depth = thread_depth(thread);
    return depth > DEEP_STACK && times_pushed(thread, depth) >= DEEP_STACK / 4;
}

void binds_report_growth(struct model *model, struct thread *thread) {
    report_push(model, thread, thread_depth(thread), SEVERITY_WARNING, "its stack keeps growing");
}

void binds_check_left_pushed(struct model *model, struct thread *thread, enum left_at when) {
    bool warned = false;
    for (unsigned depth = thread_depth(thread); depth; depth--) {
        unsigned times = times_pushed(thread, depth);
        bool sure = depth > 1 && (when != LEFT_ON_RUNNING_THREAD || times > 1);
        if (times && (sure || !warned))
            report_push(model, thread, depth, sure ? SEVERITY_WARNING : SEVERITY_NOTE,
                        when == LEFT_AT_THREAD_END ? "the thread ended" : "the process ended");
        warned |= times && sure;
    }
}

bool binds_may_mismatch(const struct stack_slot *slot) {
    stack_entry pushed = RELAXED_LOAD(slot->pushed);
    return (pushed & BOUND_ORPHANED) ||
           (entry_op(pushed) == OP_PUSH &&
            entry_context(pushed) != entry_context(RELAXED_LOAD(slot->bound)));
}

void binds_check_pop(struct model *model, struct thread *thread, stack_entry bound) {
    const struct stack_slot *top = thread_top(thread);
    bool orphaned = RELAXED_LOAD(top->pushed) & BOUND_ORPHANED;
    stack_entry pushed = orphaned ? thread->orphan : RELAXED_LOAD(top->pushed);
    struct context *expected = context_by_id(model, entry_context(pushed));
    struct context *actual = context_of_slot(model, top);
    struct finding finding;
    if (!expected || !actual || (!orphaned && expected->handle == actual->handle) ||
        !finding_open(&finding, model, CHECK_MISMATCHED_POP, SEVERITY_NOTE, entry_stack(bound)))
        return;
    struct event pop = thread_event(thread, bound), push = thread_event(thread, pushed);
    finding_add_event(&finding, "popped", &pop, actual);
    if (orphaned)
        finding_add_event(&finding, "destroyed and popped", &thread->orphaned_by, expected);
    else
        finding_add_bound(&finding, thread, top);
    finding_add_event(&finding, "pushed", &push, expected);
    finding_close(&finding,
                  orphaned ? "do not pop after destroying the top context: the destroy pops it"
                           : "between a push and its pop, switch with push and pop too",
                  "a pop returned context #%u, but the matching push put context #%u there",
                  actual->id, expected->id);
}

bool finding_add_emptied(struct finding *finding, struct thread *thread) {
    if (!thread->left)
        return false;
    struct model *model = finding->model;
    const struct stack_slot *last = &thread->slots[1]; /* a pop leaves its slot as it was */
    struct event event = thread_event(thread, thread->left);
    enum op op = entry_op(thread->left);
    finding_add_event(finding,
                      op == OP_DESTROY || op == OP_DETACH ? "destroyed and popped" : "popped",
                      &event, context_of_slot(model, last));
    finding_blame(finding);
    if (RELAXED_LOAD(last->pushed) & BOUND_ORPHANED)
        finding_add_event(finding, "destroyed and popped", &thread->orphaned_by,
                          context_by_id(model, entry_context(thread->orphan)));
    finding_add_bound(finding, thread, last);
    return true;
}

void binds_report_empty_pop(struct model *model, struct thread *thread, stack_entry bound) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_UNBALANCED_POP, SEVERITY_WARNING, entry_stack(bound)))
        return;
    struct event event = thread_event(thread, bound);
    finding_add_event(&finding, "popped", &event, NULL);
    finding_add_emptied(&finding, thread);
    finding.cause = 0;
    char label[THREAD_LABEL_SIZE];
    finding_close(&finding, "pop once for each push that succeeded; cuCtxDestroy pops by itself",
                  "thread %s popped an empty context stack", thread_label(&thread->who, label));
}

void binds_popped_by_destroy(struct model *model, struct thread *thread, const struct event *event,
                             enum op op) {
    stack_entry pushed = RELAXED_LOAD(thread_top(thread)->pushed);
    thread_pop_deep(thread, entry_from(op, model_stack(model, event)));
    trace_add_locked(model, thread, op, model->host.now());
    /* If a pop follows for the push just undone, it takes an entry that was never pushed. */
    struct stack_slot *below = thread_top(thread);
    stack_entry opened = RELAXED_LOAD(below->pushed);
    if (op == OP_DESTROY && thread_depth(thread) && entry_op(pushed) == OP_PUSH &&
        entry_op(opened) != OP_PUSH) {
        RELAXED_STORE(below->pushed, opened | BOUND_ORPHANED);
        thread->orphan = pushed;
        thread->orphaned_by = *event;
    }
}
