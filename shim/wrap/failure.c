/* A call that failed: gathers what the checks need to explain it. */
#include "lib/model/call_record.h"
#include "lib/model/resources.h"
#include "lib/track/binds.h"
#include "lib/track/failures.h"
#include "shim/driver/driver_log.h"
#include "shim/driver/queries.h"
#include "shim/host/clock.h"
#include "shim/host/guard.h"
#include "shim/host/settings.h"
#include "shim/session/session.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/exact.h"
#include "shim/wrap/shortage.h"
#include "shim/wrap/wrap.h"

void wrap_sync_with_driver(struct thread *thread) {
    uintptr_t current;
    if (!query_current(&current))
        return;
    lock();
    track_sync_with_driver(&model, thread, current);
    unlock();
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

/* Reading the driver's log is slow, and only a finding's first story quotes it. */
static bool is_new(stack_entry bound, int result) {
    static _Atomic uint64_t seen[256];
    uint64_t key = hash_mix(hash_mix(model.log.generation, bound), (uint64_t)result);
    return atomic_exchange_explicit(&seen[key >> 56], key, memory_order_relaxed) != key;
}

static void explain(struct thread *thread, struct failure *failure, struct caller caller) {
    struct guard guard;
    char driver_log[DRIVER_LOG_SIZE];
    stack_entry bound = call_site_of_fault(thread, failure->call, caller);
    if (!guard_begin(&guard))
        return;
    if (!result_is_sticky(failure->result) && is_new(bound, failure->result))
        failure->driver_log = driver_log_last_error(failure->call, failure->result, driver_log);
    if (settings.faults == FAULTS_EXACT && result_is_sticky(failure->result))
        exact_explain(failure);
    failure->dead_pointer = find_dead_pointer(failure->call, &failure->inputs);
    wrap_sync_with_driver(thread);
    if (failure->result == RESULT_OUT_OF_MEMORY)
        shortage_measure(thread, failure);
    lock();
    failure->event = call_site_event(thread, failure->call, bound, clock_now());
    failure_explain(&model, thread, failure);
    guard_end_locked(&guard);
}

void wrap_explain(enum entry entry, const uintptr_t *arguments, struct caller caller, int result,
                  bool explained) {
    if (!local.ready || local.locked || !failure_matters(&model, &entries[entry], result))
        return;
    struct failure failure = {.call = &entries[entry],
                              .arguments = arguments,
                              .result = result,
                              .about_work = true,
                              .explained = explained};
    call_inputs(failure.call, arguments, &failure.inputs);
    explain(local.ready, &failure, caller);
}

int wrap_table_failed(enum entry entry, const uintptr_t *arguments, struct caller caller,
                      int result) {
    wrap_explain(entry, arguments, caller, result, false);
    return result;
}

void wrap_failed(enum entry entry, uintptr_t context, struct caller caller, int result,
                 bool explained) {
    struct failure failure = {.call = &entries[entry],
                              .result = result,
                              .inputs = {.count = 1, .items = {{HANDLE_CONTEXT, context}}},
                              .about_work = entry == ENTRY_cuCtxAttach,
                              .explained = explained};
    if (local.ready && failure_matters(&model, failure.call, result))
        explain(local.ready, &failure, caller);
}
