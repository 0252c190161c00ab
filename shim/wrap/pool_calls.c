#include "shim/wrap/pool_calls.h"

#include "lib/model/addresses.h"
#include "lib/model/allocations.h"
#include "lib/model/loans.h"
#include "shim/host/rough_clock.h"
#include "shim/unwind/unwind.h"
#include "shim/wrap/wrap.h"

#define SLOW static __attribute__((noinline))

/* No follower needs to see an allocation before the driver does. */
SLOW int follow_allocation(enum entry entry, uintptr_t *arguments, struct caller caller,
                           int result) {
    struct wrapped_call wrapped;
    wrap_before(&wrapped, entry, arguments, caller, true);
    return wrap_after(&wrapped, result);
}

int pool_allocate(enum entry entry, uintptr_t *arguments, struct caller caller) {
    struct thread *thread = local.ready;
    int result = ATTACHED_AS(entry, uintptr_t, uintptr_t, uintptr_t, uintptr_t)(
        arguments[0], arguments[1], arguments[2], names_pool(entry) ? arguments[3] : 0);
    if (!LIKELY(result == RESULT_SUCCESS && thread == local.ready))
        return follow_allocation(entry, arguments, caller, result);
    uintptr_t address = *(const uintptr_t *)arguments[0];
    const struct loan *loan =
        address ? loan_on_offer(&model, thread->status.loans, address, (int64_t)arguments[1])
                : NULL;
    const struct known_stack *known = loan ? unwind_cached(thread, caller, 0) : NULL;
    if (!LIKELY(known && !known->partial && known_stack_number(known) == loan->bound) ||
        addresses_may_be_dead(&model, address, arguments[1]))
        return follow_allocation(entry, arguments, caller, result);
    loan_take(thread->status.loans, address);
    return RESULT_SUCCESS;
}

SLOW int follow_free(enum entry entry, uintptr_t *arguments, struct caller caller) {
    struct wrapped_call wrapped;
    wrap_before(&wrapped, entry, arguments, caller, true);
    return wrap_after(&wrapped,
                      ATTACHED_AS(entry, uintptr_t, uintptr_t)(arguments[0], arguments[1]));
}

SLOW void free_settled(uintptr_t address, uint64_t moment) {
    int64_t time = clock_roughly();
    lock();
    if (!allocation_remove(&model, address, moment, time))
        loans_return_any(&model, address);
    unlock();
}

int pool_free(enum entry entry, uintptr_t *arguments, struct caller caller) {
    struct thread *thread = local.ready;
    if (!LIKELY(loan_is_out(thread->status.loans, arguments[0])))
        return follow_free(entry, arguments, caller);
    uint64_t moment = RELAXED_LOAD(holdings_moment);
    int result = ATTACHED_AS(entry, uintptr_t, uintptr_t)(arguments[0], arguments[1]);
    if (!LIKELY(result == RESULT_SUCCESS))
        return wrap_table_failed(entry, arguments, caller, result);
    if (LIKELY(thread == local.ready) && !LIKELY(loan_return(thread->status.loans, arguments[0])))
        free_settled(arguments[0], moment);
    return RESULT_SUCCESS;
}
