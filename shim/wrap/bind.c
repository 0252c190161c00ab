/* Push, pop, set and get. Each has three ways, tried in turn:
 *
 *   inline      the caller is the call site, it is cached, and nothing is unusual: a few loads
 *   lock-free   the same after a check of the whole stack, under a runtime or a binding; and for
 *               traces, deep stacks and green contexts that change threads
 *   the guard   a new site, a new epoch, or a fault
 */
#include "lib/model/shadow_stack.h"
#include "lib/model/trace.h"
#include "lib/track/binds.h"
#include "shim/driver/driver.h"
#include "shim/driver/entries.h"
#include "shim/driver/queries.h"
#include "shim/host/clock.h"
#include "shim/host/guard.h"
#include "shim/host/settings.h"
#include "shim/session/session.h"
#include "shim/unwind/unwind.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/get_current.h"
#include "shim/wrap/static_runtime.h"
#include "shim/wrap/wrap.h"

#define HOT static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline))

static void trace(struct thread *thread, enum op op) {
    struct guard guard;
    if (settings.trace && trace_add(thread, op, clock_now()) && guard_begin_locked(&guard)) {
        trace_flush(&model, thread);
        guard_end_locked(&guard);
    }
}

/* Where the inline way may find this call next time, or 0. Under the lock. */
static uintptr_t inline_place(struct caller caller, enum op op, stack_entry bound) {
    const struct stack *stack = stacks_find(model.stacks, entry_stack(bound));
    const struct module *module = stack ? stack->frames[0]->module : NULL;
    bool is_call_site = module && origin_is_caller(module->origin) && !settings.all_stacks &&
                        !static_runtime_made_call(caller.address);
    for (unsigned i = 0; is_call_site && i < stack->count; i++)
        is_call_site = !stack->frames[i]->function;
    return is_call_site ? unwind_plain_place(caller, op) : 0;
}

/* The entry of a push, pop or set; with the context, if `handle` is one. Returns whether that is
 * settled; if not, see to it after the driver's answer. */
static bool resolve(struct thread *thread, enum op op, uintptr_t handle, struct caller caller,
                    stack_entry *bound) {
    uint64_t epoch = RELAXED_LOAD(model.epoch);
    const struct site *site =
        site_cache_slot(&thread->sites, unwind_plain_place(caller, op), handle);
    stack_entry own = 0;
    if ((site->epoch & ~SITE_NOT_INLINE) != epoch) {
        own = call_site_entry(thread, caller, op, handle, UNWIND_ONCE);
        site = site_cache_slot(&thread->sites, own, handle);
    }
    *bound = site->bound;
    if ((site->epoch & ~SITE_NOT_INLINE) == epoch)
        return true;
    *bound = own;
    struct guard guard;
    if (!guard_begin_locked(&guard))
        return false;
    bool settled = !handle || binds_resolve(&model, thread, handle, bound);
    uintptr_t place = inline_place(caller, op, own);
    epoch = RELAXED_LOAD(model.epoch) | (*bound & BOUND_WATCHED ? SITE_NOT_INLINE : 0);
    if (settled)
        site_cache_store(&thread->sites,
                         place ? &(struct site){place, handle, *bound | BOUND_REUSED, epoch}
                               : &(struct site){own, handle, *bound, epoch});
    guard_end_locked(&guard);
    return settled;
}

static void introduce(uint32_t id, uintptr_t handle) {
    int ordinal = query_current_device(handle);
    if (!model_device(&model, ordinal))
        return;
    query_describe_device(ordinal);
    struct identity identity = query_identity(handle);
    lock();
    track_introduce(&model, id, ordinal, &identity);
    unlock();
}

static stack_entry adopt_if_unknown(struct thread *thread, uintptr_t handle, stack_entry bound) {
    struct guard guard;
    if (!guard_begin_locked(&guard))
        return bound;
    uint32_t id = track_unsettled_bind(&model, thread, handle, &bound);
    unlock();
    if (id)
        introduce(id, handle);
    guard_end(&guard);
    return bound;
}

COLD int bind_slowly(enum entry entry, enum op op, uintptr_t handle, struct caller caller) {
    struct thread *thread = wrap_thread();
    stack_entry bound = entry_from(op, NULL);
    bool settled = thread && handle && resolve(thread, op, handle, caller, &bound);
    int result = DRIVER_AS(entry, uintptr_t)(handle);
    if (result != RESULT_SUCCESS)
        wrap_failed(entry, handle, caller, result, !settled && model_maybe_dead(&model, handle));
    if (result != RESULT_SUCCESS || !thread || !handle)
        return result;
    if (!settled)
        bound = adopt_if_unknown(thread, handle, bound);
    if (op == OP_PUSH)
        thread_push_deep(thread, handle, bound);
    else
        thread_set(thread, handle, bound);
    trace(thread, op);

    struct guard guard;
    if (track_bind_needs_check(&model, thread, bound) && guard_begin_locked(&guard)) {
        track_check_bind(&model, thread, bound);
        guard_end_locked(&guard);
    }
    return result;
}

COLD int bind_failed(enum entry entry, uintptr_t handle, struct caller caller, int result) {
    wrap_failed(entry, handle, caller, result, false);
    return result;
}

COLD int finish_push(struct thread *thread, uintptr_t handle, stack_entry bound) {
    thread_push(thread, thread_depth(thread), handle, bound);
    return RESULT_SUCCESS;
}

/* After the driver has answered a pop, or a set of NULL. `popped` is what it gave, if we know. */
COLD int finish_pop(enum entry entry, enum op op, const uintptr_t *popped, struct caller caller,
                    int result) {
    struct thread *thread = local.ready;
    if (!thread)
        return result;
    stack_entry bound;
    resolve(thread, op, 0, caller, &bound);
    const struct stack_slot *top = thread_top(thread);
    bool done = result == RESULT_SUCCESS, empty = op == OP_POP && result == RESULT_INVALID_CONTEXT;
    bool unsure = empty || (done && popped && *popped != RELAXED_LOAD(top->handle));
    struct guard guard;
    if ((empty || (done && op == OP_POP && slot_may_mismatch(top))) && guard_begin_locked(&guard)) {
        track_check_pop(&model, thread, bound, empty);
        guard_end_locked(&guard);
    }
    /* A pop that comes too late for the driver still shows that its push was meant to be undone. */
    if ((done || result == RESULT_DEINITIALIZED) && thread_depth(thread))
        unsure |= thread_pop_deep(thread, bound);
    if (unsure && guard_begin(&guard)) {
        wrap_sync_with_driver(thread);
        guard_end(&guard);
    }
    if (done)
        trace(thread, op);
    else
        wrap_failed(entry, 0, caller, result, empty);
    return result;
}

COLD int pop_slowly(enum entry entry, enum op op, uintptr_t *popped, struct caller caller) {
    wrap_thread();
    return finish_pop(entry, op, popped, caller, DRIVER_AS(entry, uintptr_t *)(popped));
}

HOT int bind(enum entry entry, enum op op, uintptr_t handle) {
    struct thread *thread = local.hot;
    if (LIKELY(thread && handle)) {
        const struct site *site =
            site_cache_slot(&thread->sites, unwind_plain_place(CALLER, op), handle);
        if (LIKELY(site->epoch == RELAXED_LOAD(model.epoch) &&
                   (op == OP_SET || thread_depth(thread) < DEEP_STACK))) {
            stack_entry bound = site->bound;
            int result = ATTACHED_AS(entry, uintptr_t)(handle);
            if (!LIKELY(result == RESULT_SUCCESS))
                return bind_failed(entry, handle, CALLER, result);
            if (op == OP_SET) {
                thread_set(thread, handle, bound);
                return RESULT_SUCCESS;
            }
            unsigned depth = thread_depth(thread);
            if (!LIKELY(!thread_push_overwrites(thread, depth, bound)))
                return finish_push(thread, handle, bound);
            thread_push_over(thread, depth, handle, bound);
            return RESULT_SUCCESS;
        }
    }
    if (op == OP_SET && !handle)
        return pop_slowly(entry, op, NULL, CALLER);
    return bind_slowly(entry, op, handle, CALLER);
}

HOT int pop(enum entry entry, uintptr_t *popped) {
    struct thread *thread = local.hot;
    if (!LIKELY(thread))
        return pop_slowly(entry, OP_POP, popped, CALLER);
    int result = ATTACHED_AS(entry, uintptr_t *)(popped);
    const struct site *site =
        site_cache_slot(&thread->sites, unwind_plain_place(CALLER, OP_POP), 0);
    unsigned depth = thread_depth(thread);
    const struct stack_slot *top = &thread->slots[depth];
    if (!LIKELY(result == RESULT_SUCCESS && site->epoch == RELAXED_LOAD(model.epoch) &&
                depth - 1 < DEEP_STACK && RELAXED_LOAD(top->pushed) == RELAXED_LOAD(top->bound) &&
                (!popped || *popped == RELAXED_LOAD(top->handle))))
        return finish_pop(entry, OP_POP, popped, CALLER, result);
    thread_pop(thread, depth, site->bound);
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

COLD int get_slowly(uintptr_t *context, struct caller caller) {
    struct thread *thread = wrap_thread();
    get_current_function *function = DRIVER_AS(ENTRY_cuCtxGetCurrent, uintptr_t *);
    if (thread && !model.inherited)
        get_current_allow_shortcut(function);
    int result = function(context);
    if (result != RESULT_SUCCESS)
        wrap_failed(ENTRY_cuCtxGetCurrent, 0, caller, result, false);
    else if (thread && context && !*context)
        thread->contexts.found_none = true;
    return result;
}

WRAPPER(cuCtxGetCurrent, (uintptr_t * context)) {
    get_current_function *shortcut = RELAXED_LOAD(get_current_shortcut);
    return LIKELY(shortcut) ? shortcut(context) : get_slowly(context, CALLER);
}
