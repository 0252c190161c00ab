/* The calls that initialise CUDA and that make and end contexts. Each takes a look at the model
 * before the driver's call and another after it. */
#include "lib/model/call_record.h"
#include "lib/model/contexts.h"
#include "lib/track/choices.h"
#include "lib/track/lifecycle.h"
#include "lib/track/primary.h"
#include "shim/driver/driver.h"
#include "shim/driver/entries.h"
#include "shim/driver/late_cupti.h"
#include "shim/driver/queries.h"
#include "shim/host/clock.h"
#include "shim/host/guard.h"
#include "shim/session/session.h"
#include "shim/wrap/borrow.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/history.h"
#include "shim/wrap/setup.h"
#include "shim/wrap/wrap.h"

struct wrapped {
    struct lifecycle_call call; /* its thread is NULL when the call passes unseen */
    enum entry entry;
    struct caller caller;
    struct guard guard;
    int64_t entered;
    unsigned findings; /* the thread's before the call */
    uint32_t ending;   /* from borrow_ban_begin */
};

/* If true, the lock is held until enter_driver. */
static bool look_before(struct wrapped *wrapped, enum max_unwinds max_unwinds) {
    const struct call *call = &entries[wrapped->entry];
    struct thread *thread = wrap_thread();
    if (!thread)
        return false;
    stack_entry bound = call_site_entry(thread, wrapped->caller, 0, (uintptr_t)call, max_unwinds);
    if (!guard_begin_locked(&wrapped->guard))
        return false;
    wrapped->call.thread = thread;
    wrapped->findings = thread->findings;
    wrapped->call.event = call_site_event(thread, call, bound, clock_now());
    return true;
}

/* Under the lock. In a callback the driver refuses, and a borrower would be waiting for us. */
static void may_end(struct wrapped *wrapped, struct context *context) {
    if (!call_is_in_callback(&wrapped->call))
        wrapped->ending = borrow_ban_begin(context);
}

static void *enter_driver(struct wrapped *wrapped) {
    if (wrapped->call.thread) {
        guard_end_locked(&wrapped->guard);
        late_cupti_wait();
        borrow_await_return(wrapped->ending);
        wrapped->entered = clock_now();
    }
    return driver_function(wrapped->entry);
}

/* If true, the guard lasts until finish, without the lock. */
static bool look_after(struct wrapped *wrapped, int result) {
    wrapped->call.result = result;
    if (!wrapped->call.thread || !guard_begin(&wrapped->guard)) {
        wrapped->call.thread = NULL;
        return false;
    }
    wrapped->call.cost = clock_now() - wrapped->entered;
    return true;
}

static int finish(struct wrapped *wrapped) {
    borrow_ban_end(wrapped->ending);
    if (wrapped->call.thread)
        guard_end(&wrapped->guard);
    if (wrapped->call.result != RESULT_SUCCESS)
        wrap_failed(wrapped->entry, 0, wrapped->caller, wrapped->call.result,
                    wrapped->call.thread && wrapped->call.thread->findings != wrapped->findings);
    return wrapped->call.result;
}

#define WRAPPED(which, ...)                                         \
    {                                                               \
        .entry = (which), .caller = caller, .call = { __VA_ARGS__ } \
    }
#define CALL_DRIVER(wrapped, ...) ((int (*)(__VA_ARGS__))enter_driver(wrapped))

static void identify(uint32_t id, uintptr_t handle) {
    if (!id)
        return;
    struct identity identity = query_identity(handle);
    lock();
    context_identify(&model, context_by_id(&model, id), &identity);
    unlock();
}

/* Once another GPU is in use, it matters which threads ask for their context and find none. */
static void watch_for_default_device(int opened) {
    if (opened > 0 && choices_are_kept(&model))
        wrap_watch_get_current();
}

static void note_init(const struct event *event) {
    int version = driver_version_number(), count = driver_device_count();
    lock();
    lifecycle_initialised(&model, event, version, count);
    unlock();
}

WRAPPER(cuInit, (unsigned flags)) {
    struct caller caller = CALLER;
    struct wrapped wrapped = WRAPPED(ENTRY_cuInit, 0);
    if (look_before(&wrapped, UNWIND_OFTEN))
        lifecycle_before_init(&model, &wrapped.call.event);
    int result = CALL_DRIVER(&wrapped, unsigned)(flags);
    if (look_after(&wrapped, result) && result == RESULT_SUCCESS) {
        note_init(&wrapped.call.event);
        history_after_init();
    }
    return finish(&wrapped);
}

/* Every revision takes five words or fewer, the first of which receives the context. */
static int create(enum entry entry, struct caller caller, uintptr_t device, uintptr_t *made,
                  uintptr_t a1, uintptr_t a2, uintptr_t a3, uintptr_t a4) {
    struct wrapped wrapped = WRAPPED(entry, .device = (int)device);
    if (look_before(&wrapped, UNWIND_ALWAYS))
        lifecycle_before_create(&model, &wrapped.call);
    int result = CALL_DRIVER(&wrapped, uintptr_t *, uintptr_t, uintptr_t, uintptr_t,
                             uintptr_t)(made, a1, a2, a3, a4);
    if (look_after(&wrapped, result) && result == RESULT_SUCCESS) {
        bool green = entry == ENTRY_cuGreenCtxCreate;
        wrapped.call.handle = *made;
        query_describe_device(wrapped.call.device);
        struct identity identity = green ? query_green_identity(*made) : query_identity(*made);
        lock();
        if (green)
            lifecycle_green_created(&model, &wrapped.call, a1, &identity);
        else
            lifecycle_created(&model, &wrapped.call, &identity);
        watch_for_default_device(wrapped.call.device);
        unlock();
        late_cupti_watch_exit();
    }
    return finish(&wrapped);
}

#define CREATOR(symbol, device)                                                                   \
    WRAPPER(symbol, (uintptr_t * made, uintptr_t a1, uintptr_t a2, uintptr_t a3, uintptr_t a4)) { \
        return create(ENTRY_##symbol, CALLER, device, made, a1, a2, a3, a4);                      \
    }

CREATOR(cuCtxCreate, a2)
CREATOR(cuCtxCreate_v2, a2)
CREATOR(cuCtxCreate_v3, a4)
CREATOR(cuCtxCreate_v4, a3)
CREATOR(cuGLCtxCreate, a2)
CREATOR(cuGLCtxCreate_v2, a2)
CREATOR(cuVDPAUCtxCreate, a2)
CREATOR(cuVDPAUCtxCreate_v2, a2)
CREATOR(cuGreenCtxCreate, a2)

static int destroy(enum entry entry, struct caller caller, uintptr_t handle, enum destroyer by) {
    struct wrapped wrapped = WRAPPED(entry, .handle = handle);
    if (look_before(&wrapped, UNWIND_ALWAYS)) {
        lifecycle_before_destroy(&model, &wrapped.call, by);
        may_end(&wrapped, context_by_id(&model, wrapped.call.context));
    }
    if (look_after(&wrapped, CALL_DRIVER(&wrapped, uintptr_t)(handle))) {
        lock();
        lifecycle_after_destroy(&model, &wrapped.call, by);
        unlock();
        wrap_sync_with_driver(wrapped.call.thread);
    }
    return finish(&wrapped);
}

#define DESTROYER(symbol, by)                                \
    WRAPPER(symbol, (uintptr_t context)) {                   \
        return destroy(ENTRY_##symbol, CALLER, context, by); \
    }

DESTROYER(cuCtxDestroy, BY_DESTROY)
DESTROYER(cuCtxDestroy_v2, BY_DESTROY)
DESTROYER(cuCtxDetach, BY_DETACH)
DESTROYER(cuGreenCtxDestroy, BY_GREEN_DESTROY)

WRAPPER(cuCtxAttach, (uintptr_t * context, unsigned flags)) {
    struct caller caller = CALLER;
    struct wrapped wrapped = WRAPPED(ENTRY_cuCtxAttach, 0);
    look_before(&wrapped, UNWIND_ONCE);
    int result = CALL_DRIVER(&wrapped, uintptr_t *, unsigned)(context, flags);
    if (look_after(&wrapped, result) && result == RESULT_SUCCESS) {
        lock();
        lifecycle_attached(&model, *context);
        unlock();
    }
    return finish(&wrapped);
}

WRAPPER(cuCtxFromGreenCtx, (uintptr_t * context, uintptr_t green)) {
    struct caller caller = CALLER;
    struct wrapped wrapped = WRAPPED(ENTRY_cuCtxFromGreenCtx, .handle = green);
    if (look_before(&wrapped, UNWIND_OFTEN))
        lifecycle_before_conversion(&model, &wrapped.call);
    int result = CALL_DRIVER(&wrapped, uintptr_t *, uintptr_t)(context, green);
    if (look_after(&wrapped, result) && result == RESULT_SUCCESS) {
        lock();
        uint32_t id = lifecycle_green_converted(&model, green, *context);
        unlock();
        identify(id, *context);
    }
    return finish(&wrapped);
}

/* The driver refuses an ordinal that the list of references has no place for. */
static bool look_before_primary(struct wrapped *wrapped, enum max_unwinds max_unwinds) {
    return model_device(&model, wrapped->call.device) && look_before(wrapped, max_unwinds);
}

WRAPPER(cuDevicePrimaryCtxRetain, (uintptr_t * context, int device)) {
    struct caller caller = CALLER;
    struct wrapped wrapped = WRAPPED(ENTRY_cuDevicePrimaryCtxRetain, .device = device);
    if (look_before_primary(&wrapped, UNWIND_OFTEN))
        primary_before_retain(&model, &wrapped.call);
    int result = CALL_DRIVER(&wrapped, uintptr_t *, int)(context, device);
    if (look_after(&wrapped, result)) {
        int64_t driver_id = UNKNOWN;
        if (result == RESULT_SUCCESS) {
            wrapped.call.handle = *context;
            driver_id = query_context_id(*context);
            query_describe_device(device);
        }
        lock();
        uint32_t id = primary_after_retain(&model, &wrapped.call, driver_id);
        watch_for_default_device(device);
        unlock();
        identify(id, wrapped.call.handle);
        if (id)
            setup_check_flags(device);
    }
    return finish(&wrapped);
}

static int release(enum entry entry, struct caller caller, int device) {
    struct wrapped wrapped = WRAPPED(entry, .device = device);
    if (look_before_primary(&wrapped, UNWIND_OFTEN)) {
        primary_before_release(&model, &wrapped.call);
        may_end(&wrapped, primary_if_active(&model.devices[device]));
    }
    if (look_after(&wrapped, CALL_DRIVER(&wrapped, int)(device))) {
        wrapped.call.still_active = query_primary_is_active(device);
        lock();
        primary_after_release(&model, &wrapped.call);
        unlock();
    }
    return finish(&wrapped);
}

WRAPPER(cuDevicePrimaryCtxRelease, (int device)) {
    return release(ENTRY_cuDevicePrimaryCtxRelease, CALLER, device);
}

WRAPPER(cuDevicePrimaryCtxRelease_v2, (int device)) {
    return release(ENTRY_cuDevicePrimaryCtxRelease_v2, CALLER, device);
}

static int reset(enum entry entry, struct caller caller, int device) {
    struct wrapped wrapped = WRAPPED(entry, .device = device);
    if (look_before_primary(&wrapped, UNWIND_ALWAYS)) {
        primary_before_reset(&model, &wrapped.call);
        may_end(&wrapped, primary_if_active(&model.devices[device]));
    }
    if (look_after(&wrapped, CALL_DRIVER(&wrapped, int)(device))) {
        lock();
        primary_after_reset(&model, &wrapped.call, entry == ENTRY_cuDevicePrimaryCtxReset);
        unlock();
    }
    return finish(&wrapped);
}

WRAPPER(cuDevicePrimaryCtxReset, (int device)) {
    return reset(ENTRY_cuDevicePrimaryCtxReset, CALLER, device);
}

WRAPPER(cuDevicePrimaryCtxReset_v2, (int device)) {
    return reset(ENTRY_cuDevicePrimaryCtxReset_v2, CALLER, device);
}
