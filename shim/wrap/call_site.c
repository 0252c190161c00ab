#include "shim/wrap/call_site.h"

#include "lib/model/shadow_stack.h"
#include "shim/host/settings.h"
#include "shim/session/session.h"

struct known_stack *call_site_stack(struct thread *thread, struct caller caller, uintptr_t tag,
                                    enum max_unwinds max_unwinds, bool *reused) {
    struct known_stack *known = unwind_cached(thread, caller, tag);
    *reused = known && known->partial && known->unwinds >= max_unwinds && !settings.all_stacks;
    if (LIKELY(known && !known->partial) || *reused)
        return known;
    struct guard guard;
    if (!guard_begin(&guard))
        return NULL;
    known = unwind_into_cache(thread, caller, tag);
    guard_end(&guard);
    return known;
}

static __attribute__((noinline)) stack_entry number(struct known_stack *known, bool may_shorten) {
    struct guard guard;
    if (!known || !guard_begin_locked(&guard))
        return entry_from(0, NULL);
    stack_entry entry = known_stack_entry(model.stacks, known, may_shorten);
    if (!entry_stack(entry) && !may_shorten)
        log_lose(&model.log, LOG_RECORD, "there is no room for more stacks", 1);
    guard_end_locked(&guard);
    return entry;
}

static inline stack_entry entry_of(struct thread *thread, struct caller caller, uintptr_t tag,
                                   enum max_unwinds max_unwinds, bool may_shorten) {
    bool reused;
    struct known_stack *known = call_site_stack(thread, caller, tag, max_unwinds, &reused);
    stack_entry entry = LIKELY(known) ? known_stack_number(known) : 0;
    return (LIKELY(entry) ? entry : number(known, may_shorten)) | (reused ? BOUND_REUSED : 0);
}

stack_entry call_site_entry(struct thread *thread, struct caller caller, enum op op, uintptr_t tag,
                            enum max_unwinds max_unwinds) {
    return entry_of(thread, caller, tag, max_unwinds, max_unwinds != UNWIND_ALWAYS) | op;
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

stack_entry call_site_of_fault(struct thread *thread, const struct call *call,
                               struct caller caller) {
    return entry_of(thread, caller, call_site_tag(thread, call), UNWIND_OFTEN, false);
}
