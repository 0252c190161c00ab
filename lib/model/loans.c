#include "lib/model/loans.h"

#include "lib/model/allocations.h"
#include "lib/model/pools.h"
#include "lib/model/status.h"

static struct loans *loans_of(struct model *model, struct thread *thread) {
    if (thread->status.loans)
        return thread->status.loans;
    struct loans *loans = memory_get(sizeof *loans);
    if (!loans || !(loans->now = status_add(model, BLOCK_LOANS, sizeof *loans->now))) {
        memory_put(loans, sizeof *loans);
        return NULL;
    }
    block_end(&loans->now->block);
    LL_PREPEND(model->holdings->loans, loans);
    return thread->status.loans = loans;
}

void loan_offer(struct model *model, struct thread *thread, uintptr_t address,
                const struct taking *taking, struct holder *holder) {
    struct loans *loans = loans_of(model, thread);
    unsigned slot = loan_slot(address);
    if (!loans || RELAXED_LOAD(loans->now->slots[slot].out))
        return;
    loans->slots[slot] = (struct loan){.address = address,
                                       .size = taking->size,
                                       .bound = taking->bound,
                                       .pool_epoch = RELAXED_LOAD(model->holdings->pool_epoch),
                                       .holder_key = holder->key,
                                       .holder = holder};
    struct status_loan *now = &loans->now->slots[slot];
    block_begin(&loans->now->block);
    now->size = taking->size;
    now->holder = status_offset(model, holder->now);
    now->spare = status_offset(model, holder->pool->spare->now);
    block_end(&loans->now->block);
}

static bool call_in(struct loans *loans, unsigned slot) {
    return RELAXED_LOAD(loans->now->slots[slot].out) &&
           atomic_exchange(&loans->now->slots[slot].out, 0);
}

void loans_return_any(struct model *model, uintptr_t address) {
    unsigned slot = loan_slot(address);
    for (struct loans *loans = model->holdings ? model->holdings->loans : NULL; loans;
         loans = loans->next) {
        if (loans->slots[slot].address == address && call_in(loans, slot)) {
            RELAXED_STORE(model->holdings->pools_quiet_at, UNKNOWN);
            return;
        }
    }
}

void loans_settle(struct model *model, int64_t time) {
    for (struct loans *loans = model->holdings ? model->holdings->loans : NULL; loans;
         loans = loans->next) {
        for (unsigned slot = 0; slot < LOAN_SLOTS; slot++) {
            const struct loan *loan = &loans->slots[slot];
            if (call_in(loans, slot) && loan->holder && loan->holder->key == loan->holder_key)
                allocation_adopt(model->holdings, loan->address, loan->holder, loan->size, time);
        }
    }
}

void loans_settle_before(struct model *model, unsigned place, int64_t growth, int64_t time) {
    const struct place *growing =
        model->holdings && place < PLACE_COUNT ? model->holdings->places[place] : NULL;
    if (growing && growth > growing->now->peak - growing->now->bytes)
        loans_settle(model, time);
}
