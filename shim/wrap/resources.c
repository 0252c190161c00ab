#include "shim/wrap/resources.h"

#include "lib/model/event_cache.h"
#include "lib/track/resources.h"
#include "lib/track/uses.h"
#include "lib/track/victims.h"
#include "shim/driver/cupti.h"
#include "shim/driver/driver.h"
#include "shim/driver/queries.h"
#include "shim/host/clock.h"
#include "shim/session/session.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/follow.h"

/* Memory of a pool is freed often, and is on no record. */
static bool frees_pool_memory(const struct wrapped_call *wrapped) {
    return wrapped->call->roles[1].role == ROLE_STREAM &&
           !addresses_may_be_live(&model, wrapped->arguments[0]);
}

void resources_before(struct wrapped_call *wrapped) {
    if (!(wrapped->call->flags & (CALL_FREES | CALL_UNLOADS)))
        return;
    struct freed freed = {0};
    if (!frees_pool_memory(wrapped)) {
        wrapped->thread->resources.event_cache = &model.resources.event_cache;
        lock();
        freed = track_before_free(&model, wrapped->call, wrapped->arguments[0]);
        unlock();
    }
    memcpy(wrapped->memo, &freed, sizeof freed);
}

static void finish_free(struct freed freed, uintptr_t first, int result) {
    /* A graph outlives its context, though it can no longer be instantiated. */
    bool outlived = result == RESULT_SUCCESS && model_maybe_dead(&model, first);
    if (!freed.records && !outlived)
        return;
    lock();
    resources_finish_free(&model, freed, result_is_refusal(result));
    if (outlived)
        resource_revive(&model, first);
    unlock();
}

/* A getter hands out the same handle again and again, as often as once a launch. The thread's
 * answer holds for one source in one context: elsewhere the address may have been reused. */
static bool is_on_record(struct thread *thread, enum handle_kind kind, uintptr_t handle,
                         const struct inputs *inputs) {
    uintptr_t source = inputs->count ? inputs->items[0].handle : 0;
    uintptr_t key = hash_mix(hash_mix(handle, RELAXED_LOAD(thread_top(thread)->handle)), source)
                    << 2;
    if (handle_is_checked(&model, thread, key, CHECKED_KNOWN))
        return true;
    lock();
    bool known = resource_is_known(&model, thread_top(thread), kind, handle, inputs);
    if (known && (kind == HANDLE_FUNCTION || kind == HANDLE_KERNEL || kind == HANDLE_MEMORY))
        handle_set_checked(&model, thread, key, CHECKED_KNOWN);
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
    bool enough_memory = track_made(&model, thread, call, inputs, outputs, handle, &made, cupti_id);
    unlock();
    if (!enough_memory && guard_begin_locked(&guard)) {
        model_out_of_memory(&model);
        guard_end_locked(&guard);
    }
}

static void record_event(struct thread *thread, const struct call *call, uintptr_t handle,
                         struct caller caller) {
    stack_entry bound = call_site_of(thread, call, caller, UNWIND_ONCE);
    if (!event_cache_add(&model, thread, handle, call, bound))
        record(thread, call, &(struct inputs){0}, &(struct outputs){.kind = HANDLE_EVENT}, handle,
               bound);
}

/* The runtime finds a variable without asking for its size. */
static size_t size_of_variable(const struct call *call, uintptr_t source, const char *name) {
    struct guard guard;
    uintptr_t address;
    size_t size = 0;
    if (!guard_begin(&guard))
        return 0;
    int result = DRIVER_AS((enum entry)(call - entries), uintptr_t *, size_t *, uintptr_t,
                           const char *)(&address, &size, source, name);
    guard_end(&guard);
    return result == RESULT_SUCCESS ? size : 0;
}

static void record_one(struct thread *thread, const struct call *call, const struct inputs *inputs,
                       struct caller caller, struct outputs *outputs, uintptr_t handle) {
    enum handle_kind kind = outputs->kind;
    if ((call->flags & CALL_QUERY) && is_on_record(thread, kind, handle, inputs))
        return;
    if (kind == HANDLE_MEMORY && outputs->name && !outputs->size && inputs->count)
        outputs->size = size_of_variable(call, inputs->items[0].handle, outputs->name);
    /* These outlive every context, so no finding asks where they came from. */
    bool lasting = kind == HANDLE_LIBRARY || kind == HANDLE_KERNEL;
    bool part = kind == HANDLE_FUNCTION || kind == HANDLE_NODE;
    record(thread, call, inputs, outputs, handle,
           lasting ? 0 : call_site_of(thread, call, caller, part ? UNWIND_ONCE : UNWIND_OFTEN));
}

/* No context owns it, but it may have the address of something that one did. */
static void make_way(struct thread *thread, const struct call *call, uintptr_t handle,
                     size_t size) {
    bool memory = addresses_may_be_dead(&model, handle, size ? size : 1);
    bool getter = handle && (call->flags & CALL_QUERY);
    if (!memory && !getter)
        return;
    lock();
    if (memory)
        resources_revive_memory(&model, handle, size);
    if (getter)
        track_handed_out(&model, thread, handle);
    unlock();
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
        if (outputs.kind == HANDLE_OTHER)
            make_way(thread, call, handle, outputs.size);
        else
            record_one(thread, call, &inputs, caller, &outputs, handle);
    }
}

void wrap_unseen_function(uintptr_t function) {
    uintptr_t module;
    if (!local.self || DRIVER_AS(ENTRY_cuFuncGetModule, uintptr_t *,
                                 uintptr_t)(&module, function) != RESULT_SUCCESS)
        return;
    lock();
    track_unseen_function(&model, local.self, function, module);
    unlock();
}

void wrap_made(struct thread *thread, enum entry entry, const uintptr_t *arguments,
               struct caller caller) {
    const struct call *call = &entries[entry];
    if (local.locked) /* a signal handler has interrupted us */
        return;
    if (call->roles[0].role == ROLE_NEW_EVENT)
        record_event(thread, call, *(const uintptr_t *)arguments[call->roles[0].index], caller);
    else
        record_outputs(thread, entry, arguments, caller);
}

static void watch_victims(const struct wrapped_call *wrapped) {
    stack_entry bound = call_site_of(wrapped->thread, wrapped->call, wrapped->caller, UNWIND_ONCE);
    struct guard guard;
    if (!victims_may_include(&model, entry_library(bound)) || !guard_begin_locked(&guard))
        return;
    struct event event = call_site_event(wrapped->thread, wrapped->call, bound, clock_now());
    struct inputs inputs;
    call_inputs(wrapped->call, wrapped->arguments, &inputs);
    track_victim_worked(&model, wrapped->thread, &inputs, &event);
    guard_end_locked(&guard);
}

void resources_after(struct wrapped_call *wrapped) {
    unsigned flags = wrapped->call->flags;
    if (flags & (CALL_FREES | CALL_UNLOADS)) {
        struct freed freed;
        memcpy(&freed, wrapped->memo, sizeof freed);
        finish_free(freed, wrapped->arguments[0], wrapped->result);
    } else if (wrapped->result == RESULT_SUCCESS && (flags & CALL_MAKES)) {
        wrap_made(wrapped->thread, wrapped->entry, wrapped->arguments, wrapped->caller);
    } else if (wrapped->result == RESULT_SUCCESS) {
        watch_victims(wrapped);
    }
}
