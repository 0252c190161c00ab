/* Push, pop, set and get. Each has three ways, tried in turn:
 *
 *   inline     the site is cached and nothing is unusual: a few loads and stores
 *   lock-free  the same for Python, traces, deep stacks and green contexts that change threads
 *   a visit    a new site, a new epoch, or a fault
 */
#include "lib/binds.h"
#include "lib/contexts.h"
#include "lib/trace.h"
#include "shim/queries.h"
#include "shim/session.h"
#include "shim/settings.h"
#include "shim/wrap.h"

#define HOT static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline))

/* In a site's epoch: the word is good, but the inline way must not take it. */
#define WITH_CARE (1ULL << 63)

static void trace(struct thread *thread, enum op op) {
    struct visit visit;
    if (settings.trace && trace_add(thread, op, session_now()) && visit_begin_locked(&visit)) {
        trace_flush(&model, thread);
        visit_end_locked(&visit);
    }
}

/* Returns whether the word's context is settled; if not, see to it after the driver's answer. */
static bool resolve(struct thread *thread, enum op op, uintptr_t handle, struct caller caller,
                    binding *word) {
    uintptr_t place = capture_place(thread, caller, op);
    const struct site *site = place ? sites_slot(&thread->sites, place, handle) : NULL;
    *word = site ? site->word : 0;
    if (site && (site->epoch & ~WITH_CARE) == RELAXED_LOAD(model.epoch))
        return true;
    struct visit visit;
    if (!visit_begin(&visit))
        return false;
    uint32_t stack = *word ? 0 : capture_stack(caller, true);
    place = capture_place(thread, caller, op); /* unwinding may have shown Python */
    lock();
    if (!*word)
        *word = binding_from(op, stacks_find(model.stacks, stack));
    bool settled = binds_resolve(&model, thread, handle, word);
    uint64_t epoch = RELAXED_LOAD(model.epoch) | (*word & BINDING_WATCHED ? WITH_CARE : 0);
    if (place)
        sites_store(&thread->sites,
                    &(struct site){place, handle, *word | BINDING_REUSED, settled ? epoch : 0});
    visit_end_locked(&visit);
    return settled;
}

/* A handle that we never saw made is most often a primary that the runtime is about to retain.
 * Only one that is active, and cannot be a primary of ours, goes to the log as adopted. */
static void introduce(uint32_t id, uintptr_t handle) {
    int ordinal = query_current_device(handle);
    struct device *device = model_device(&model, ordinal);
    if (!device)
        return;
    query_describe_device(ordinal);
    struct identity identity = query_identity(handle);
    lock();
    struct context *context = context_by_id(&model, id);
    if (context && context->adopted && !context->logged) {
        context->device = ordinal;
        if (!device->pending && !(device->primary && !device->primary->handle))
            context_identify(&model, context, &identity);
    }
    unlock();
}

static binding settle(struct thread *thread, uintptr_t handle, binding word) {
    struct visit visit;
    if (!visit_begin_locked(&visit))
        return word;
    bool known = context_by_handle(&model, handle);
    struct context *context = binds_adopt(&model, thread, handle, word);
    uint32_t id = context ? context->id : 0;
    /* The driver took it, so something has converted it, as cuStreamGetCtx may. */
    if (context && context->kind == CONTEXT_GREEN)
        context->converted = true;
    word = context_binding(context, word);
    unlock();
    if (!known && id)
        introduce(id, handle);
    visit_end(&visit);
    return word;
}

COLD int bind_with_care(enum entry entry, enum op op, uintptr_t handle, struct caller caller) {
    struct thread *thread = wrap_thread();
    binding word = binding_from(op, NULL);
    bool settled = thread && handle && resolve(thread, op, handle, caller, &word);
    int result = DRIVER_AS(entry, uintptr_t)(handle);
    if (result != RESULT_SUCCESS)
        wrap_failed(entry, handle, caller, result);
    if (result != RESULT_SUCCESS || !thread || !handle)
        return result;
    if (!settled)
        word = settle(thread, handle, word);
    if (op == OP_PUSH)
        thread_push_deep(thread, handle, word);
    else
        thread_set(thread, handle, word);
    trace(thread, op);

    struct visit visit;
    bool shared = (word & BINDING_WATCHED) && binds_find_sharer(&model, thread);
    bool growing = op == OP_PUSH && binds_keep_growing(thread);
    if ((shared || growing) && visit_begin_locked(&visit)) {
        if (shared)
            binds_check_sharing(&model, thread);
        if (growing)
            binds_report_growth(&model, thread);
        visit_end_locked(&visit);
    }
    return result;
}

COLD int bind_failed(enum entry entry, uintptr_t handle, struct caller caller, int result) {
    wrap_failed(entry, handle, caller, result);
    return result;
}

/* After the driver has answered a pop, or a set of NULL. `popped` is what it gave, if we know. */
COLD int finish_pop(enum entry entry, enum op op, const uintptr_t *popped, struct caller caller,
                    int result) {
    struct thread *thread = local.ready;
    if (!thread)
        return result;
    binding word = capture_word(thread, caller, op, 0, FRESH_ONCE);
    const struct level *top = thread_top(thread);
    bool done = result == RESULT_SUCCESS, empty = op == OP_POP && result == RESULT_INVALID_CONTEXT;
    bool unsure = empty || (done && popped && *popped != RELAXED_LOAD(top->handle));
    struct visit visit;
    if ((empty || (done && op == OP_POP && binds_may_mismatch(top))) &&
        visit_begin_locked(&visit)) {
        if (empty)
            binds_report_empty_pop(&model, thread, word);
        else
            binds_check_pop(&model, thread, word);
        visit_end_locked(&visit);
    }
    /* A pop that comes too late for the driver still shows that its push was meant to be undone. */
    if ((done || result == RESULT_DEINITIALIZED) && thread_depth(thread))
        unsure |= thread_pop_deep(thread, word);
    if (unsure && visit_begin(&visit)) {
        wrap_agree(thread);
        visit_end(&visit);
    }
    if (done)
        trace(thread, op);
    else if (!empty)
        wrap_failed(entry, 0, caller, result);
    return result;
}

COLD int pop_with_care(enum entry entry, enum op op, uintptr_t *popped, struct caller caller) {
    wrap_thread();
    return finish_pop(entry, op, popped, caller, DRIVER_AS(entry, uintptr_t *)(popped));
}

HOT int bind(enum entry entry, enum op op, uintptr_t handle) {
    struct thread *thread = local.hot;
    if (LIKELY(thread && handle)) {
        const struct site *site =
            sites_slot(&thread->sites, capture_plain_place(CALLER, op), handle);
        if (LIKELY(site->epoch == RELAXED_LOAD(model.epoch) &&
                   (op == OP_SET || thread_depth(thread) < DEEP_STACK))) {
            binding word = site->word;
            int result = ATTACHED_AS(entry, uintptr_t)(handle);
            if (!LIKELY(result == RESULT_SUCCESS))
                return bind_failed(entry, handle, CALLER, result);
            if (op == OP_PUSH)
                thread_push(thread, thread_depth(thread), handle, word);
            else
                thread_set(thread, handle, word);
            return RESULT_SUCCESS;
        }
    }
    if (op == OP_SET && !handle)
        return pop_with_care(entry, op, NULL, CALLER);
    return bind_with_care(entry, op, handle, CALLER);
}

HOT int pop(enum entry entry, uintptr_t *popped) {
    struct thread *thread = local.hot;
    if (!LIKELY(thread))
        return pop_with_care(entry, OP_POP, popped, CALLER);
    int result = ATTACHED_AS(entry, uintptr_t *)(popped);
    const struct site *site = sites_slot(&thread->sites, capture_plain_place(CALLER, OP_POP), 0);
    unsigned depth = thread_depth(thread);
    const struct level *top = &thread->levels[depth];
    if (!LIKELY(result == RESULT_SUCCESS && site->place && depth - 1 < DEEP_STACK &&
                RELAXED_LOAD(top->pushed) == RELAXED_LOAD(top->bound) &&
                (!popped || *popped == RELAXED_LOAD(top->handle))))
        return finish_pop(entry, OP_POP, popped, CALLER, result);
    thread_pop(thread, depth, site->word);
    return RESULT_SUCCESS;
}

WRAPPER(cuCtxPushCurrent, (uintptr_t context)) {
    return bind(ENTRY_cuCtxPushCurrent, OP_PUSH, context);
}

WRAPPER(cuCtxPushCurrent_v2, (uintptr_t context)) {
    return bind(ENTRY_cuCtxPushCurrent_v2, OP_PUSH, context);
}

WRAPPER(cuCtxSetCurrent, (uintptr_t context)) {
    return bind(ENTRY_cuCtxSetCurrent, OP_SET, context);
}

WRAPPER(cuCtxPopCurrent, (uintptr_t * context)) {
    return pop(ENTRY_cuCtxPopCurrent, context);
}

WRAPPER(cuCtxPopCurrent_v2, (uintptr_t * context)) {
    return pop(ENTRY_cuCtxPopCurrent_v2, context);
}

/* cuCtxGetCurrent has nothing to tell, except in a forked child, where the runtime's work fails in
 * it. Anywhere else the wrapper becomes a jump to the driver. */
static int get_with_care(uintptr_t *context);
static int (*_Atomic get_current)(uintptr_t *) = get_with_care;

static int get_with_care(uintptr_t *context) {
    struct thread *thread = wrap_thread();
    int (*function)(uintptr_t *) = DRIVER_AS(ENTRY_cuCtxGetCurrent, uintptr_t *);
    if (thread && !model.inherited)
        get_current = function;
    int result = function(context);
    if (result != RESULT_SUCCESS)
        wrap_failed(ENTRY_cuCtxGetCurrent, 0, CALLER, result);
    return result;
}

WRAPPER(cuCtxGetCurrent, (uintptr_t * context)) {
    return RELAXED_LOAD(get_current)(context);
}

void wrap_reset_after_fork(void) {
    get_current = get_with_care;
}
