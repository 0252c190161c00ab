/* Follows the calls that export, open and close IPC handles, and, while something is shared, those
 * that may use or end it. */
#include "lib/track/ipc.h"
#include "shim/driver/driver.h"
#include "shim/host/clock.h"
#include "shim/session/session.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/follow.h"
#include "shim/wrap/history.h"
#include "shim/wrap/launch_arguments.h"

/* A larger parameter may have unused parts that hold stale pointers. */
enum {
    MAX_SEARCHED_PARAMETER = 64
};

static stack_entry stack_of(const struct wrapped_call *wrapped) {
    return call_site_of(wrapped->thread, wrapped->call, wrapped->caller, UNWIND_OFTEN);
}

static void begin(const struct wrapped_call *wrapped, enum share_side side, bool is_event) {
    const uintptr_t *arguments = wrapped->arguments;
    bool exports = side == SHARE_EXPORT;
    struct share share = {.side = side,
                          .is_event = is_event,
                          .digest = ipc_digest(arguments[exports ? 0 : 1]),
                          .start = exports ? arguments[1] : *(const uintptr_t *)arguments[0]};
    stack_entry bound = stack_of(wrapped);
    struct guard guard;
    if (!guard_begin(&guard))
        return;
    if (!is_event) /* a handle stands for a whole allocation */
        DRIVER_AS(ENTRY_cuMemGetAddressRange_v2, uintptr_t *, size_t *, uintptr_t)
    (&share.start, &share.size, share.start);
    lock();
    share.begun = call_site_event(wrapped->thread, wrapped->call, bound, clock_now());
    track_share(&model, wrapped->thread, &share);
    guard_end_locked(&guard);
}

static void use(const struct wrapped_call *wrapped, bool is_event, uintptr_t handle) {
    if (!share_may_exist(&model, SHARE_IMPORT, is_event, handle))
        return;
    stack_entry bound = stack_of(wrapped);
    struct guard guard;
    if (!guard_begin_locked(&guard))
        return;
    struct share *share = share_find(&model, SHARE_IMPORT, is_event, handle);
    if (share) {
        struct event used = call_site_event(wrapped->thread, wrapped->call, bound, clock_now());
        share_use(&model, share, &used);
    }
    guard_end_locked(&guard);
}

/* NULL if it is not known. Lock-free for a kernel that the thread has launched before. */
static const struct parameter_layout *layout_of(struct thread *thread, struct launches *launches,
                                                uintptr_t function) {
    struct thread_streams *own = &thread->streams;
    uint64_t salt = hash_mix(RELAXED_LOAD(model.epoch), RELAXED_LOAD(launches->unloads));
    const struct parameter_layout *layout =
        salt == own->layouts_salt ? word_map_record(&own->layouts, function) : NULL;
    struct guard guard;
    const char *name;
    if (layout || !guard_begin(&guard))
        return layout;
    bool lasts = launch_describe_kernel(launches, function, &name, &layout);
    lock();
    if (salt != own->layouts_salt)
        word_map_free(&own->layouts);
    own->layouts_salt = salt;
    struct word_entry *entry = lasts ? word_map_add(&own->layouts, function) : NULL;
    if (entry)
        entry->record = (void *)layout;
    guard_end_locked(&guard);
    return layout;
}

static void use_kernel_arguments(const struct wrapped_call *wrapped) {
    struct launch launch;
    launch_of_call(&launch, wrapped->entry, wrapped->arguments);
    struct launches *launches = model.launches ? model.launches : history_start();
    if (!launches || !launch.parameters || !launch.function)
        return;
    const struct parameter_layout *layout = layout_of(wrapped->thread, launches, launch.function);
    for (unsigned i = 0; layout && i < layout->count; i++) {
        const char *bytes = launch.parameters[i];
        size_t size = layout->parameters[i].size;
        for (size_t at = 0;
             bytes && size <= MAX_SEARCHED_PARAMETER && at + sizeof(uintptr_t) <= size;
             at += sizeof(uintptr_t)) {
            uintptr_t word;
            memcpy(&word, bytes + at, sizeof word);
            use(wrapped, false, word);
        }
    }
}

static void use_inputs(const struct wrapped_call *wrapped) {
    struct inputs inputs;
    call_inputs(wrapped->call, wrapped->arguments, &inputs);
    for (unsigned i = 0; i < inputs.count; i++)
        if (inputs.items[i].kind == HANDLE_MEMORY || inputs.items[i].kind == HANDLE_EVENT)
            use(wrapped, inputs.items[i].kind == HANDLE_EVENT, inputs.items[i].handle);
}

static bool is_about_event(const struct call *call) {
    return call->roles[0].role == ROLE_EVENT;
}

static bool ends_something(const struct wrapped_call *wrapped) {
    const struct call *call = wrapped->call;
    return wrapped->entry == ENTRY_cuIpcCloseMemHandle ||
           (call->flags & CALL_FREES &&
            (is_about_event(call) || call->roles[0].role == ROLE_MEMORY));
}

/* Which share the call would end is settled before it, since afterwards another thread may have
 * been given the address and have shared that. */
enum {
    MEMO_SIDE,
    MEMO_ID,
    MEMO_TIME
};

static void prepare_end(struct wrapped_call *wrapped) {
    bool is_event = is_about_event(wrapped->call), closes = wrapped->call->flags & CALL_SHARES;
    wrapped->memo[MEMO_ID] = 0;
    for (enum share_side side = 0; side < SHARE_SIDES; side++) {
        if ((!is_event && closes != (side == SHARE_IMPORT)) ||
            !share_may_exist(&model, side, is_event, wrapped->arguments[0]))
            continue;
        lock();
        const struct share *share = share_find(&model, side, is_event, wrapped->arguments[0]);
        if (share) {
            wrapped->memo[MEMO_SIDE] = side;
            wrapped->memo[MEMO_ID] = share->id;
            wrapped->memo[MEMO_TIME] = (uintptr_t)clock_now();
        }
        unlock();
    }
}

static void finish_end(const struct wrapped_call *wrapped) {
    stack_entry bound = stack_of(wrapped);
    struct guard guard;
    if (!guard_begin_locked(&guard))
        return;
    struct share *share = share_find(&model, (enum share_side)wrapped->memo[MEMO_SIDE],
                                     is_about_event(wrapped->call), wrapped->arguments[0]);
    /* Memory that was opened several times is closed as often. */
    if (share && share->id == wrapped->memo[MEMO_ID] &&
        (!(wrapped->call->flags & CALL_SHARES) || --share->openings == 0)) {
        struct event ended = call_site_event(wrapped->thread, wrapped->call, bound,
                                             (int64_t)wrapped->memo[MEMO_TIME]);
        share_end(&model, share, &ended);
    }
    guard_end_locked(&guard);
}

void ipc_before(struct wrapped_call *wrapped) {
    if (ends_something(wrapped))
        prepare_end(wrapped);
    else if (wrapped->call->flags & CALL_LAUNCHES)
        use_kernel_arguments(wrapped);
    else if (wrapped->call->flags & (CALL_RUNS | CALL_ORDERS | CALL_WAITS))
        use_inputs(wrapped);
}

void ipc_after(struct wrapped_call *wrapped) {
    if (wrapped->result != RESULT_SUCCESS)
        return;
    switch (wrapped->entry) {
    case ENTRY_cuIpcGetMemHandle:
    case ENTRY_cuIpcGetEventHandle:
        begin(wrapped, SHARE_EXPORT, wrapped->entry == ENTRY_cuIpcGetEventHandle);
        break;
    case ENTRY_cuIpcOpenMemHandle:
    case ENTRY_cuIpcOpenMemHandle_v2:
    case ENTRY_cuIpcOpenEventHandle:
        begin(wrapped, SHARE_IMPORT, wrapped->entry == ENTRY_cuIpcOpenEventHandle);
        break;
    default:
        if (ends_something(wrapped) && wrapped->memo[MEMO_ID])
            finish_end(wrapped);
    }
}
