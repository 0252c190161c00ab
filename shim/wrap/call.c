/* Any driver call that leaves the contexts as they are: what it uses, and why it failed. */
#include "lib/model/call_record.h"
#include "lib/model/resources.h"
#include "lib/track/binds.h"
#include "lib/track/failures.h"
#include "lib/track/uses.h"
#include "shim/driver/queries.h"
#include "shim/host/clock.h"
#include "shim/host/guard.h"
#include "shim/session/session.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/resources.h"
#include "shim/wrap/wrap.h"

struct thread *wrap_first_call(void) {
    struct guard guard;
    if (guard_begin(&guard))
        guard_end(&guard);
    return local.ready;
}

void wrap_sync_with_driver(struct thread *thread) {
    uintptr_t current;
    if (!query_current(&current))
        return;
    lock();
    track_sync_with_driver(&model, thread, current);
    unlock();
}

static __attribute__((noinline)) bool check_uses(struct thread *thread, const struct call *call,
                                                 const struct inputs *inputs,
                                                 struct caller caller) {
    struct guard guard;
    if (!guard_begin_locked(&guard))
        return false;
    bool fault = uses_check(&model, thread, call, inputs, NULL);
    guard_end_locked(&guard);
    if (!fault)
        return false;
    stack_entry bound = call_site_of(thread, call, caller, UNWIND_OFTEN);
    if (guard_begin_locked(&guard)) {
        struct event event = call_site_event(thread, call, bound, clock_now());
        fault = uses_check(&model, thread, call, inputs, &event);
        guard_end_locked(&guard);
    }
    return fault;
}

static __attribute__((noinline)) void work_under_replacement(struct thread *thread,
                                                             const struct call *call,
                                                             struct caller caller, unsigned owner) {
    struct guard guard;
    stack_entry bound = call_site_of(thread, call, caller, UNWIND_OFTEN);
    if (entry_library(bound) != owner || !guard_begin_locked(&guard))
        return;
    struct event event = call_site_event(thread, call, bound, clock_now());
    track_work_under_replacement(&model, thread, &event);
    guard_end_locked(&guard);
}

bool wrap_before(enum entry entry, const uintptr_t *arguments, struct caller caller) {
    const struct call *call = &entries[entry];
    struct thread *thread = wrap_thread();
    if (!thread)
        return false;
    struct inputs inputs;
    for (unsigned i = 0; call_part_inputs(call, arguments, i, &inputs); i++) {
        if (!uses_are_clear(&model, thread, call, &inputs) &&
            check_uses(thread, call, &inputs, caller))
            return true;
        unsigned owner = uses_displaced_library(thread, call->flags, inputs.target);
        if (owner)
            work_under_replacement(thread, call, caller, owner);
    }
    return false;
}

/* Memory that we do not track, such as a pool's or malloc's, may have taken a dead allocation's
 * place. */
static uintptr_t find_dead_pointer(const struct call *call, const struct inputs *inputs) {
    for (unsigned i = 0; RELAXED_LOAD(model.dead_allocations) && i < inputs->count; i++) {
        uintptr_t pointer = inputs->items[i].handle;
        lock();
        bool dead =
            inputs->items[i].kind == HANDLE_MEMORY && resource_find_dead_memory(&model, pointer);
        unlock();
        if (dead && !query_pointer_is_live(pointer) &&
            !((call->flags & CALL_PAGEABLE) && query_host_can_read(pointer)))
            return pointer;
    }
    return 0;
}

static void explain(struct thread *thread, struct failure *failure, struct caller caller) {
    struct guard guard;
    stack_entry bound = call_site_of(thread, failure->call, caller, UNWIND_OFTEN);
    if (!guard_begin(&guard))
        return;
    failure->dead_pointer = find_dead_pointer(failure->call, &failure->inputs);
    wrap_sync_with_driver(thread);
    lock();
    failure->event = call_site_event(thread, failure->call, bound, clock_now());
    failure_explain(&model, thread, failure);
    guard_end_locked(&guard);
}

int wrap_after(enum entry entry, const uintptr_t *arguments, struct caller caller, int result,
               bool explained) {
    const struct call *call = &entries[entry];
    struct thread *thread = local.ready;
    if (!thread || local.locked)
        return result;
    if (result == RESULT_SUCCESS) {
        if (call->flags & CALL_MAKES)
            wrap_made(thread, entry, arguments, caller);
    } else if (failure_matters(&model, call, result) && !explained) {
        struct failure failure = {.call = call, .result = result, .about_work = true};
        call_inputs(call, arguments, &failure.inputs);
        explain(thread, &failure, caller);
    }
    return result;
}

void wrap_failed(enum entry entry, uintptr_t context, struct caller caller, int result) {
    struct failure failure = {.call = &entries[entry],
                              .result = result,
                              .inputs = {.count = 1, .items = {{HANDLE_CONTEXT, context}}},
                              .about_work = entry == ENTRY_cuCtxAttach};
    if (local.ready && failure_matters(&model, failure.call, result))
        explain(local.ready, &failure, caller);
}
