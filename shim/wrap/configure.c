/* Follows the calls that set a kernel's attribute or find a variable. Once a variable is known it
 * also sees copies, and while one is lost, launches. Each may come as often as a launch, so a
 * thread remembers what it has settled. */
#include "lib/model/configured.h"
#include "lib/track/configured.h"
#include "lib/track/uses.h"
#include "shim/host/clock.h"
#include "shim/session/session.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/follow.h"

static uintptr_t key_of(const struct wrapped_call *wrapped, uintptr_t handle, uint64_t more) {
    uintptr_t context = RELAXED_LOAD(thread_top(wrapped->thread)->handle);
    return hash_mix(hash_mix(hash_handle(handle), context), more) << 2;
}

static bool is_settled(const struct wrapped_call *wrapped, uintptr_t key) {
    return handle_is_checked(&model, wrapped->thread, key, CHECKED_CONFIGURED);
}

static void settle(const struct wrapped_call *wrapped, uintptr_t key) {
    handle_set_checked(&model, wrapped->thread, key, CHECKED_CONFIGURED);
}

/* If true, the guard and the lock are held. */
static bool begin_with_event(const struct wrapped_call *wrapped, struct guard *guard,
                             struct event *event) {
    stack_entry bound = call_site_of(wrapped->thread, wrapped->call, wrapped->caller, UNWIND_OFTEN);
    if (!guard_begin_locked(guard))
        return false;
    *event = call_site_event(wrapped->thread, wrapped->call, bound, clock_now());
    return true;
}

static void set_attribute(const struct wrapped_call *wrapped, uintptr_t function, int attribute,
                          int value, int device) {
    uintptr_t key = key_of(wrapped, function, (uint64_t)(attribute + 1) << 32 | (uint32_t)value);
    struct guard guard;
    struct event event;
    if (is_settled(wrapped, key) || !begin_with_event(wrapped, &guard, &event))
        return;
    track_attribute_set(&model, wrapped->thread, function, attribute, value, device, &event);
    settle(wrapped, key);
    guard_end_locked(&guard);
}

static void find_variable(const struct wrapped_call *wrapped) {
    struct outputs outputs = call_outputs(wrapped->call, wrapped->arguments);
    uintptr_t key = outputs.count ? key_of(wrapped, outputs.handles[0], 1) : 0;
    if (!key || !outputs.name || is_settled(wrapped, key))
        return;
    lock();
    settle(wrapped, key);
    track_variable_found(&model, outputs.handles[0], outputs.name);
    unlock();
}

static bool track_work(const struct wrapped_call *wrapped, const struct inputs *inputs,
                       const struct event *event) {
    return wrapped->call->flags & CALL_WRITES
               ? track_written(&model, wrapped->arguments[0], event)
               : track_launch_after_loss(&model, wrapped->thread, inputs, event);
}

static void work(const struct wrapped_call *wrapped) {
    struct inputs inputs;
    call_inputs(wrapped->call, wrapped->arguments, &inputs);
    uintptr_t key =
        key_of(wrapped,
               wrapped->call->flags & CALL_WRITES ? wrapped->arguments[0]
                                                  : inputs_first(&inputs, HANDLE_FUNCTION),
               0);
    if (is_settled(wrapped, key))
        return;
    lock();
    bool matters = track_work(wrapped, &inputs, NULL);
    settle(wrapped, key);
    unlock();
    struct guard guard;
    struct event event;
    if (matters && begin_with_event(wrapped, &guard, &event)) {
        track_work(wrapped, &inputs, &event);
        guard_end_locked(&guard);
    }
}

void configure_before(struct wrapped_call *wrapped) {
    (void)wrapped;
}

void configure_after(struct wrapped_call *wrapped) {
    const uintptr_t *arguments = wrapped->arguments;
    unsigned flags = wrapped->call->flags;
    if (wrapped->result != RESULT_SUCCESS)
        return;
    if (wrapped->entry == ENTRY_cuFuncSetAttribute)
        set_attribute(wrapped, arguments[0], (int)arguments[1], (int)arguments[2], UNKNOWN);
    else if (wrapped->entry == ENTRY_cuKernelSetAttribute)
        set_attribute(wrapped, arguments[2], (int)arguments[0], (int)arguments[1],
                      (int)arguments[3]);
    else if (flags & CALL_CONFIGURES)
        find_variable(wrapped);
    else if (!(flags & CALL_WRITES) || configured_may_be_watched(&model, arguments[0]))
        work(wrapped);
}
