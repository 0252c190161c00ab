/* The quick way for a pool allocation that repeats one which the thread made before: the same
 * address, size and stack. The pool has not grown for it, so no total changes, and the thread need
 * only mark it as out on loan from the pool's spare memory, and later as back: with no lock.
 *
 * Readers of the status file add loans to their holders. Within the process, whoever needs exact
 * shares first settles them, which makes them ordinary allocations. */
#pragma once

#include "lib/model/holdings.h"

/* Written by its thread under the lock, and only while it is not out. */
struct loan {
    uintptr_t address;
    int64_t size;
    stack_entry bound;
    uint64_t pool_epoch, holder_key;
    struct holder *holder;
};

/* One thread record's. Loans outlast the thread, as allocations do. */
struct loans {
    struct loans *next;
    struct status_loans *now;
    bool returned; /* some came back since the thread last waited */
    struct loan slots[LOAN_SLOTS];
};

static inline unsigned loan_slot(uintptr_t address) {
    return (hash_mix(0, address) >> 48) % LOAN_SLOTS;
}

/* These are lock-free, for the thread itself. `loans` may be NULL. */

static inline bool loan_is_out(const struct loans *loans, uintptr_t address) {
    unsigned slot = loan_slot(address);
    return loans && loans->slots[slot].address == address &&
           RELAXED_LOAD(loans->now->slots[slot].out);
}

/* What an allocation would repeat, if it has the same stack too; or NULL. */
static inline const struct loan *loan_on_offer(const struct model *model, const struct loans *loans,
                                               uintptr_t address, int64_t size) {
    const struct loan *loan = loans ? &loans->slots[loan_slot(address)] : NULL;
    return loan && loan->address == address && loan->size == size && !loan_is_out(loans, address) &&
                   loan->pool_epoch == RELAXED_LOAD(model->holdings->pool_epoch)
               ? loan
               : NULL;
}

static inline void loan_take(struct loans *loans, uintptr_t address) {
    atomic_store_explicit(&loans->now->slots[loan_slot(address)].out, 1, memory_order_release);
}

/* False if it has been settled meanwhile. */
static inline bool loan_return(struct loans *loans, uintptr_t address) {
    loans->returned = true;
    return atomic_exchange(&loans->now->slots[loan_slot(address)].out, 0);
}

/* The rest need the lock. */

/* After an allocation of this holder's was recorded in full. */
void loan_offer(struct model *model, struct thread *thread, uintptr_t address,
                const struct taking *taking, struct holder *holder);

/* For a free on the slow way, of an address that no allocation has. */
void loans_return_any(struct model *model, uintptr_t address);

void loans_settle(struct model *model, int64_t time);

/* The same, if `growth` would make a new peak, whose shares must be right. */
void loans_settle_before(struct model *model, unsigned place, int64_t growth, int64_t time);
