/* The stack and the event of a wrapped call. */
#pragma once

#include "shim/unwind/unwind.h"

/* A stack is checked against the cache at every call. Under Go or a signal handler only its inner
 * frames can be, so it is unwound this many times at a place, and then reused with a label. */
enum max_unwinds {
    UNWIND_ONCE = 1,     /* hot calls */
    UNWIND_OFTEN = 64,   /* calls that may come in a loop */
    UNWIND_ALWAYS = 4096 /* calls that take far longer than unwinding, unless they fail */
};

/* Outside the guard: the stack of a call from here, or NULL without memory. Lock-free unless it is
 * new. `tag` tells calls apart whose stacks cannot be checked whole. */
struct known_stack *call_site_stack(struct thread *thread, struct caller caller, uintptr_t tag,
                                    enum max_unwinds max_unwinds, bool *reused);

/* The same as an entry with no context. */
stack_entry call_site_entry(struct thread *thread, struct caller caller, enum op op, uintptr_t tag,
                            enum max_unwinds max_unwinds);

/* The same for a call of the table. */
stack_entry call_site_of(struct thread *thread, const struct call *call, struct caller caller,
                         enum max_unwinds max_unwinds);
/* For a call that has failed, or is a fault: its stack is kept whole, however scarce stacks are. */
stack_entry call_site_of_fault(struct thread *thread, const struct call *call,
                               struct caller caller);
uintptr_t call_site_tag(struct thread *thread, const struct call *call);

/* Under the lock: the event that an entry stands for. */
struct event call_site_event(const struct thread *thread, const struct call *call,
                             stack_entry bound, int64_t time);
