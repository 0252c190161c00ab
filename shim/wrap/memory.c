/* Follows the calls that take or give back memory. */
#include "lib/model/allocations.h"
#include "lib/model/contexts.h"
#include "lib/model/loans.h"
#include "lib/model/shadow_stack.h"
#include "shim/driver/demands.h"
#include "shim/driver/memory_queries.h"
#include "shim/host/rough_clock.h"
#include "shim/session/session.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/pools.h"
#include "shim/wrap/wrap.h"

void memory_before(struct wrapped_call *wrapped) {
    wrapped->memo[0] = RELAXED_LOAD(holdings_moment);
    wrapped->memo[1] = wrapped->entry == ENTRY_cuMemPoolDestroy
                           ? (uintptr_t)pools_before_destroy(wrapped->arguments[0])
                           : 0;
}

/* Other processes know the GPU by its UUID. */
static void identify(unsigned index) {
    struct guard guard;
    struct place *place = model.holdings ? model.holdings->places[index] : NULL;
    if (LIKELY(!place || RELAXED_LOAD(place->identified)) || !guard_begin(&guard))
        return;
    unsigned char uuid[UUID_SIZE];
    query_uuid((int)index, uuid);
    lock();
    place_identify(place, uuid);
    guard_end_locked(&guard);
}

static bool add_under_current(struct thread *thread, uintptr_t address, struct taking *taking) {
    lock();
    struct context *context = context_of_slot(&model, thread_top(thread));
    context = context ? context_resource_owner(&model, context) : NULL;
    bool known = context && context->state == CONTEXT_ALIVE && context->device != UNKNOWN;
    if (known) {
        taking->owner = context->id;
        if (taking->place == PLACE_OF_CONTEXT)
            taking->place = (unsigned)context->device;
        loans_settle_before(&model, taking->place, taking->size, taking->time);
        allocation_add(&model, address, taking);
    }
    unlock();
    return known;
}

static void add(const struct wrapped_call *wrapped, struct taking *taking) {
    bool registered =
        wrapped->entry == ENTRY_cuMemHostRegister || wrapped->entry == ENTRY_cuMemHostRegister_v2;
    uintptr_t made = registered ? wrapped->arguments[0] : *(const uintptr_t *)wrapped->arguments[0];
    struct guard guard;
    if (taking->kind == MEMORY_PHYSICAL) {
        lock();
        loans_settle_before(&model, taking->place, taking->size, taking->time);
        physical_create(&model, made, taking);
        unlock();
    } else if (!add_under_current(wrapped->thread, made, taking) && guard_begin(&guard)) {
        wrap_sync_with_driver(wrapped->thread);
        add_under_current(wrapped->thread, made, taking);
        guard_end(&guard);
    }
}

static void allocated(const struct wrapped_call *wrapped, struct demand demand) {
    struct taking taking = {
        .thread = wrapped->thread,
        .call = wrapped->call->name,
        .bound = call_site_of(wrapped->thread, wrapped->call, wrapped->caller, UNWIND_OFTEN),
        .kind = demand.kind,
        .place = demand.place,
        .size = demand.size,
        .time = clock_roughly()};
    if (demand.kind == MEMORY_POOL)
        taking.place = pools_allocated(wrapped, &taking);
    else
        add(wrapped, &taking);
    if (taking.place < MAX_DEVICES)
        identify(taking.place);
}

static void changed(const struct wrapped_call *wrapped) {
    const uintptr_t *arguments = wrapped->arguments;
    uint64_t moment = wrapped->memo[0];
    int64_t time = clock_roughly();
    lock();
    switch (wrapped->entry) {
    case ENTRY_cuMemMap:
        physical_map(&model, arguments[0], arguments[1], arguments[3], time);
        break;
    case ENTRY_cuMemUnmap:
        physical_unmap(&model, arguments[0], arguments[1], moment, time);
        break;
    case ENTRY_cuMemRelease:
        physical_release(&model, arguments[0], moment, time);
        break;
    case ENTRY_cuMemRetainAllocationHandle:
        physical_retain(&model, *(const uint64_t *)arguments[0], arguments[1]);
        break;
    case ENTRY_cuMemImportFromShareableHandle:
        physical_import(&model, *(const uint64_t *)arguments[0]);
        break;
    default:
        if ((wrapped->call->flags & CALL_CLEANUP) &&
            !allocation_remove(&model, arguments[0], moment, time))
            loans_return_any(&model, arguments[0]);
    }
    unlock();
}

void memory_after(struct wrapped_call *wrapped) {
    if (wrapped->memo[1])
        pools_after_destroy((struct pool *)wrapped->memo[1], wrapped->arguments[0],
                            wrapped->result == RESULT_SUCCESS);
    if (wrapped->result != RESULT_SUCCESS)
        return;
    enum entry entry = wrapped->entry;
    struct demand demand = demand_of(entry, wrapped->arguments, true);
    if (demand.size)
        allocated(wrapped, demand);
    else if (entry == ENTRY_cuMemPoolCreate)
        pools_created(*(const uintptr_t *)wrapped->arguments[0],
                      place_of_pool((const void *)wrapped->arguments[1]));
    else if (entry == ENTRY_cuMemPoolTrimTo)
        pools_may_have_shrunk(true);
    else if (entry == ENTRY_cuDeviceSetMemPool || entry == ENTRY_cuMemSetMemPool)
        pools_rerouted();
    else
        changed(wrapped);
}
