/* Any driver call that leaves the contexts as they are: what it uses, makes and frees, and why it
 * failed. */
#include "lib/model/contexts.h"
#include "lib/model/event_cache.h"
#include "lib/model/resources.h"
#include "lib/track/binds.h"
#include "lib/track/failures.h"
#include "lib/track/uses.h"
#include "shim/driver/cupti.h"
#include "shim/driver/queries.h"
#include "shim/session/session.h"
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

/* One context's calls from one place share a stack; another's get their own. */
static uintptr_t tag_for(struct thread *thread, const struct call *call) {
    return (uintptr_t)call + (RELAXED_LOAD(thread_top(thread)->handle) << 16);
}

static stack_entry entry_for(struct thread *thread, const struct call *call, struct caller caller,
                             enum max_unwinds max_unwinds) {
    return call_site_entry(thread, caller, 0, tag_for(thread, call), max_unwinds);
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
    stack_entry bound = entry_for(thread, call, caller, UNWIND_OFTEN);
    if (guard_begin_locked(&guard)) {
        struct event event = call_site_event(thread, call, bound, clock_now());
        fault = uses_check(&model, thread, call, inputs, &event);
        guard_end_locked(&guard);
    }
    return fault;
}

static __attribute__((noinline)) void check_clobbered(struct thread *thread,
                                                      const struct call *call, struct caller caller,
                                                      unsigned owner) {
    struct guard guard;
    stack_entry bound = entry_for(thread, call, caller, UNWIND_OFTEN);
    if (entry_library(bound) != owner || !guard_begin_locked(&guard))
        return;
    struct event event = call_site_event(thread, call, bound, clock_now());
    uses_report_clobbered(&model, thread, &event);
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
            check_clobbered(thread, call, caller, owner);
    }
    return false;
}

struct freed wrap_before_free(enum entry entry, uintptr_t first) {
    const struct call *call = &entries[entry];
    enum handle_kind kind = (enum handle_kind)call->roles[0].role;
    struct freed freed = {0};
    if (!local.ready || local.locked)
        return freed;
    lock();
    if (call->flags & CALL_UNLOADS)
        freed = resources_unload_library(&model);
    else if (kind != HANDLE_NONE && first > LAST_DEFAULT_STREAM)
        freed = resource_free(&model, kind, first);
    unlock();
    return freed;
}

void wrap_after_free(struct freed freed, uintptr_t first, int result) {
    /* A graph outlives its context, though it can no longer be instantiated. */
    bool outlived = result == RESULT_SUCCESS && model_maybe_dead(&model, first);
    if (!(freed.records || outlived) || !local.ready || local.locked)
        return;
    lock();
    resources_finish_free(&model, freed, result_is_refusal(result));
    if (outlived)
        resource_revive(&model, first);
    unlock();
}

/* A getter hands out the same handle again and again, as often as once a launch. */
static bool is_on_record(struct thread *thread, enum handle_kind kind, uintptr_t handle) {
    if (handle_is_checked(&model, thread, handle, CHECKED_KNOWN))
        return true;
    lock();
    const struct resource *resource = resource_find(&model, handle);
    bool known = resource && !resource->dead && resource->kind == kind;
    if (known && kind == HANDLE_FUNCTION)
        handle_set_checked(&model, thread, handle, CHECKED_KNOWN);
    unlock();
    return known;
}

static void record(struct thread *thread, const struct call *call, const struct inputs *inputs,
                   const struct outputs *outputs, uintptr_t handle, stack_entry bound) {
    enum handle_kind kind = outputs->kind;
    int64_t cupti_id = UNKNOWN;
    struct guard guard;
    /* Now, since by the time that a finding cites it, it is dead. */
    if (cupti_knows(kind) && guard_begin(&guard)) {
        cupti_id = cupti_resource_id(kind, handle);
        guard_end(&guard);
    }
    lock();
    struct event made = call_site_event(thread, call, bound, TIME_UNKNOWN);
    struct resource *resource;
    bool enough_memory =
        resource_add(&model, thread_top(thread), kind, handle, inputs, &made, &resource);
    if (resource) {
        resource->size = outputs->size;
        resource->cupti_id = cupti_id;
        if ((call->flags & CALL_QUERY) && !inputs->count)
            resource_mark_from_library(&model, resource);
    }
    unlock();
    if (!enough_memory && guard_begin_locked(&guard)) {
        model_out_of_memory(&model);
        guard_end_locked(&guard);
    }
}

/* Events are made too often to unwind for. A library makes its events along with its memory,
 * though, so after an allocation from another stack they get a new one. */
static void record_event(struct thread *thread, const struct call *call, uintptr_t handle,
                         struct caller caller) {
    stack_entry bound =
        call_site_entry(thread, caller, 0, tag_for(thread, call) + thread->last_made, UNWIND_ONCE);
    if (!event_cache_add(&model, thread, handle, call, bound))
        record(thread, call, &(struct inputs){0}, &(struct outputs){.kind = HANDLE_EVENT}, handle,
               bound);
}

static void record_one(struct thread *thread, const struct call *call, const struct inputs *inputs,
                       struct caller caller, const struct outputs *outputs, uintptr_t handle) {
    if ((call->flags & CALL_QUERY) && is_on_record(thread, outputs->kind, handle))
        return;
    bool part = outputs->kind == HANDLE_FUNCTION || outputs->kind == HANDLE_NODE;
    stack_entry bound = entry_for(thread, call, caller, part ? UNWIND_ONCE : UNWIND_OFTEN);
    if (!part)
        thread->last_made = entry_stack(bound);
    record(thread, call, inputs, outputs, handle, bound);
}

/* An enumeration is told how much room there is, and does not say how much it used. */
static size_t count_filled(enum entry entry, const uintptr_t *arguments, size_t room) {
    bool module = entry == ENTRY_cuModuleEnumerateFunctions;
    if (!module && entry != ENTRY_cuLibraryEnumerateKernels)
        return room;
    struct guard guard;
    if (!guard_begin(&guard))
        return 0;
    size_t count = module ? query_function_count(arguments[2]) : query_kernel_count(arguments[2]);
    guard_end(&guard);
    return count < room ? count : room;
}

static void record_outputs(struct thread *thread, enum entry entry, const uintptr_t *arguments,
                           struct caller caller) {
    const struct call *call = &entries[entry];
    struct outputs outputs = call_outputs(call, arguments);
    outputs.count = count_filled(entry, arguments, outputs.count);
    struct inputs inputs;
    if (outputs.kind != HANDLE_OTHER)
        call_inputs(call, arguments, &inputs);
    for (size_t i = 0; i < outputs.count; i++) {
        uintptr_t handle = outputs.handles[i];
        if (outputs.kind != HANDLE_OTHER) {
            record_one(thread, call, &inputs, caller, &outputs, handle);
        } else if (model_maybe_dead(&model, handle) &&
                   !handle_is_checked(&model, thread, handle, CHECKED_SOUND)) {
            lock();
            resource_revive(&model, handle);
            unlock();
        }
    }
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
    stack_entry bound = entry_for(thread, failure->call, caller, UNWIND_OFTEN);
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
        if (call->roles[0].role == ROLE_NEW_EVENT)
            record_event(thread, call, *(const uintptr_t *)arguments[call->roles[0].index], caller);
        else if (call->flags & CALL_MAKES)
            record_outputs(thread, entry, arguments, caller);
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
