/* A visit is a stretch of our own code that may lock, unwind or write. It keeps errno, puts off
 * cancellation, and lets CUDA calls made meanwhile (by CUPTI, say) pass straight through. The call
 * that a wrapper wraps is made between visits, never in one.
 *
 * There is one lock. Nothing calls the loader, the driver or malloc while it is held. */
#pragma once

#include "lib/threads.h"

struct local {
    struct thread *hot;   /* `ready`, unless binds must take the longer way, as for a trace */
    struct thread *ready; /* `self`, outside a visit */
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
#define LIKELY(condition) __builtin_expect(!!(condition), 1)

struct visit {
    struct thread *thread;
    int saved_errno, cancel_state;
};

/* False when the call must pass unseen: within a visit, with no driver, or with no memory.
 * The first one in a process opens the log. */
bool visit_begin(struct visit *visit);
void visit_end(struct visit *visit);
bool visit_begin_locked(struct visit *visit);
void visit_end_locked(struct visit *visit);

/* A visit that needs no thread record and opens no log. */
bool visit_enter(struct visit *visit);

/* Outside a visit, these are for a few steps that neither write nor touch errno. */
void lock(void);
void unlock(void);

void visit_init(void);
void visit_reset_after_fork(void);
struct actor visit_actor(void);
