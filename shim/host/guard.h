/* The guard is a stretch of our own code that may lock, unwind or write. It keeps errno, puts off
 * cancellation, and lets CUDA calls made meanwhile (by CUPTI, say) pass straight through. The call
 * that a wrapper wraps is made outside the guard, never in it.
 *
 * There is one lock. Nothing calls the loader, the driver or malloc while it is held. */
#pragma once

#include "lib/model/model.h"

struct local {
    struct thread *hot;   /* `ready`, unless binds must take the longer way, as for a trace */
    struct thread *ready; /* `self`, outside the guard */
    struct thread *self;
    bool inside, locked, saw_error;
    unsigned char exit_rounds;
};

extern __thread struct local local __attribute__((tls_model("initial-exec"), visibility("hidden")));
extern struct model model __attribute__((visibility("hidden")));

/* Where a wrapper was called from. */
struct caller {
    uintptr_t address, stack;
};

#define CALLER \
    ((struct caller){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa()})

struct guard {
    struct thread *thread;
    int saved_errno, cancel_state;
};

/* False within the guard. This needs no thread record and opens no log: wrappers use guard_begin.
 */
bool guard_enter(struct guard *guard);
void guard_end(struct guard *guard);
void guard_end_locked(struct guard *guard);

/* What to call at the end of a guard in which an error was found, without the lock. */
void guard_after_error(void (*function)(const struct cited *cited));

/* Outside the guard, these are for a few steps that neither write nor touch errno. */
void lock(void);
void unlock(void);

void guard_reset_after_fork(void);
struct thread_info guard_thread_info(void);
