/* Any driver call that leaves the contexts as they are: what it uses, and why it failed. */
#include "lib/track/uses.h"
#include "shim/driver/driver.h"
#include "shim/host/clock.h"
#include "shim/host/guard.h"
#include "shim/session/session.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/follow.h"
#include "shim/wrap/signatures.h"
#include "shim/wrap/wrap.h"

struct thread *wrap_first_call(void) {
    struct guard guard;
    if (guard_begin(&guard))
        guard_end(&guard);
    return local.ready;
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
    stack_entry bound = call_site_of_fault(thread, call, caller);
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

/* Returns whether it has accounted for a failure of the call. */
static bool check_inputs(const struct wrapped_call *wrapped) {
    const struct call *call = wrapped->call;
    struct thread *thread = wrapped->thread;
    struct inputs inputs;
    for (unsigned i = 0; call_part_inputs(call, wrapped->arguments, i, &inputs); i++) {
        if (!uses_are_clear(&model, thread, call, &inputs) &&
            check_uses(thread, call, &inputs, wrapped->caller))
            return true;
        unsigned owner = uses_displaced_library(thread, call->flags, inputs.target);
        if (owner)
            work_under_replacement(thread, call, wrapped->caller, owner);
    }
    return false;
}

/* A call that uses something dead is kept out of the history, which would ask the driver about it.
 */
static void begin_history(struct wrapped_call *wrapped) {
    const struct call *call = wrapped->call;
    struct history_call *history = &wrapped->history;
    *history = (struct history_call){wrapped->entry, wrapped->explained ? 0 : call->flags, false,
                                     false, 0};
    for (unsigned i = 0; i < MAX_ROLES && call->roles[i].role; i++) {
        enum role role = call->roles[i].role;
        uintptr_t value = wrapped->arguments[call->roles[i].index];
        history->has_event |= role == ROLE_EVENT;
        if (role == ROLE_STREAM || role == ROLE_LAUNCH_CONFIG) {
            history->streamed = true;
            history->stream = role == ROLE_STREAM ? value : call_launch_stream(value);
        }
    }
    history_before(&wrapped->ticket, wrapped->thread, history, wrapped->arguments, wrapped->caller);
}

// NOLINTNEXTLINE(readability-non-const-parameter): a follower may change them
void wrap_before(struct wrapped_call *wrapped, enum entry entry, uintptr_t *arguments,
                 struct caller caller, bool clear) {
    wrapped->entry = entry;
    wrapped->call = &entries[entry];
    wrapped->caller = caller;
    wrapped->arguments = arguments;
    wrapped->followers = 0;
    wrapped->thread = local.locked ? NULL : wrap_thread();
    if (!wrapped->thread)
        return;
    wrapped->explained = !clear && check_inputs(wrapped);
    unsigned flags = wrapped->call->flags;
#define FOLLOWER(name, always)                                               \
    if (flags & ((always) | RELAXED_LOAD(model.follows[FOLLOWER_##name]))) { \
        wrapped->followers |= 1U << FOLLOWER_##name;                         \
        wrapped->memo = wrapped->memos[FOLLOWER_##name];                     \
        name##_before(wrapped);                                              \
    }
#include "lib/model/followers.def"
#undef FOLLOWER
    begin_history(wrapped);
}

int wrap_after(struct wrapped_call *wrapped, int result) {
    if (!wrapped->thread || wrapped->thread != local.ready)
        return result;
    wrapped->result = result = history_after(&wrapped->ticket, wrapped->thread, &wrapped->history,
                                             wrapped->arguments, result);
#define FOLLOWER(name, always)                           \
    if (wrapped->followers & 1U << FOLLOWER_##name) {    \
        wrapped->memo = wrapped->memos[FOLLOWER_##name]; \
        name##_after(wrapped);                           \
    }
#include "lib/model/followers.def"
#undef FOLLOWER
    if (result != RESULT_SUCCESS)
        wrap_explain(wrapped->entry, wrapped->arguments, wrapped->caller, result,
                     wrapped->explained);
    return result;
}

int wrap_call_with(enum entry entry, const uintptr_t *words) {
    return DRIVER_AS(entry, PARAMETERS_WORDS6)(words[0], words[1], words[2], words[3], words[4],
                                               words[5]);
}
