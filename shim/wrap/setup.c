/* Follows the calls that set a primary context's flags, and that divide a GPU's SMs. */
#include "shim/wrap/setup.h"

#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"
#include "lib/track/setup.h"
#include "lib/track/splits.h"
#include "shim/driver/driver.h"
#include "shim/host/clock.h"
#include "shim/session/session.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/follow.h"

#include <cuda.h>

static void ask_flags(int ordinal) {
    unsigned flags;
    int active;
    struct device *device = model_device(&model, ordinal);
    if (!device || DRIVER_AS(ENTRY_cuDevicePrimaryCtxGetState, int, unsigned *,
                             int *)(ordinal, &flags, &active))
        return;
    lock();
    setup_flags_found(device, flags);
    unlock();
}

void setup_check_flags(int ordinal) {
    lock();
    bool unsure = setup_flags_may_be_lost(&model.devices[ordinal]);
    unlock();
    if (unsure)
        ask_flags(ordinal);
}

static void flags_set(const struct wrapped_call *wrapped, const struct event *event) {
    const uintptr_t *arguments = wrapped->arguments;
    bool on_current = wrapped->entry == ENTRY_cuCtxSetFlags;
    const struct context *current = context_of_slot(&model, thread_top(wrapped->thread));
    if (on_current && (!current || current->kind != CONTEXT_PRIMARY))
        return;
    struct device *device = model_device(&model, on_current ? current->device : (int)arguments[0]);
    if (device)
        setup_flags_set(device, (unsigned)arguments[on_current ? 0 : 1], event);
}

/* What follows the count of SMs differs between releases, and holds a pointer in some. */
static struct sm_group group_at(uintptr_t address, size_t index) {
    const CUdevResource *resource = (const CUdevResource *)address + index;
    return (struct sm_group){
        (uintptr_t)resource,
        hash_bytes(resource, offsetof(CUdevResource, sm.smCount) + sizeof resource->sm.smCount)};
}

static bool is_split(const struct wrapped_call *wrapped) {
    return wrapped->entry == ENTRY_cuDevSmResourceSplit ||
           wrapped->entry == ENTRY_cuDevSmResourceSplitByCount;
}

/* Both take (groups, their count, the input, the remainder), but one the count's address. */
static void split(const struct wrapped_call *wrapped, const struct event *event) {
    const uintptr_t *arguments = wrapped->arguments;
    unsigned count = wrapped->entry == ENTRY_cuDevSmResourceSplit ? (unsigned)arguments[1]
                                                                  : *(const unsigned *)arguments[1];
    struct split made = splits_begin(&model, wrapped->memo[0], event);
    for (unsigned i = 0; i < count; i++)
        splits_add_group(&model, &made, group_at(arguments[0], i));
    if (arguments[3])
        splits_add_group(&model, &made, group_at(arguments[3], 0));
}

/* Its SMs all come from one split. It may hold other kinds of resource too. */
static void described(const uintptr_t *arguments) {
    const CUdevResource *resources = (const CUdevResource *)arguments[1];
    for (unsigned i = 0; i < (unsigned)arguments[2]; i++) {
        if (resources[i].type == CU_DEV_RESOURCE_TYPE_SM) {
            splits_describe(&model, *(const uintptr_t *)arguments[0], group_at(arguments[1], i));
            return;
        }
    }
}

/* The remainder may be written over the input. */
void setup_before(struct wrapped_call *wrapped) {
    if (is_split(wrapped) && wrapped->arguments[2])
        wrapped->memo[0] = group_at(wrapped->arguments[2], 0).hash;
}

void setup_after(struct wrapped_call *wrapped) {
    struct guard guard;
    if (wrapped->result == RESULT_PRIMARY_CONTEXT_ACTIVE && guard_begin(&guard)) {
        ask_flags((int)wrapped->arguments[0]);
        guard_end(&guard);
    }
    /* A split with nowhere to put its groups only counts them. */
    if (wrapped->result != RESULT_SUCCESS || (is_split(wrapped) && !wrapped->arguments[0]))
        return;
    stack_entry bound = call_site_of(wrapped->thread, wrapped->call, wrapped->caller, UNWIND_OFTEN);
    if (!guard_begin_locked(&guard))
        return;
    struct event event = call_site_event(wrapped->thread, wrapped->call, bound, clock_now());
    if (is_split(wrapped))
        split(wrapped, &event);
    else if (wrapped->entry == ENTRY_cuDevResourceGenerateDesc)
        described(wrapped->arguments);
    else
        flags_set(wrapped, &event);
    guard_end_locked(&guard);
}
