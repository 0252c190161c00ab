#include "shim/wrap/call_site.h"

#include "lib/model/shadow_stack.h"
#include "shim/session/session.h"

stack_entry call_site_entry(struct thread *thread, struct caller caller, enum op op, uintptr_t tag,
                            enum max_unwinds max_unwinds) {
    uintptr_t place = unwind_place(thread, caller, op);
    struct site site = place ? *site_cache_slot(&thread->sites, place, tag) : (struct site){0};
    if (site.epoch >= max_unwinds)
        return site.bound;
    struct guard guard;
    if (!guard_begin(&guard))
        return entry_from(op, NULL);
    uint32_t stack = unwind_stack(caller, max_unwinds != UNWIND_ALWAYS);
    place = unwind_place(thread, caller, op); /* unwinding may have shown Python */
    lock();
    stack_entry bound = entry_from(op, stacks_find(model.stacks, stack));
    if (place)
        site_cache_store(&thread->sites,
                         &(struct site){place, tag, bound | BOUND_REUSED, site.epoch + 1});
    guard_end_locked(&guard);
    return bound;
}

struct event call_site_event(const struct thread *thread, const struct call *call,
                             stack_entry bound, int64_t time) {
    struct event event = thread_event_now(thread, bound);
    event.call = call->name;
    event.time = time;
    return event;
}

/* One context's calls from one place share a stack; another's get their own. */
uintptr_t call_site_tag(struct thread *thread, const struct call *call) {
    return (uintptr_t)call + (RELAXED_LOAD(thread_top(thread)->handle) << 16);
}

stack_entry call_site_of(struct thread *thread, const struct call *call, struct caller caller,
                         enum max_unwinds max_unwinds) {
    return call_site_entry(thread, caller, 0, call_site_tag(thread, call), max_unwinds);
}
