/* The follower of what ends under the launch history: streams, kernels and, for exact faults,
 * memory. */
#include "lib/model/recent_frees.h"
#include "shim/driver/kernels.h"
#include "shim/driver/late_cupti.h"
#include "shim/host/clock.h"
#include "shim/host/settings.h"
#include "shim/session/session.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/follow.h"
#include "shim/wrap/history.h"

static bool frees_memory(const struct wrapped_call *wrapped) {
    return settings.faults == FAULTS_EXACT && wrapped->arguments[0] &&
           (!strncmp(wrapped->call->name, "cuMemFree", strlen("cuMemFree")) ||
            wrapped->entry == ENTRY_cuMemUnmap);
}

void frees_before(struct wrapped_call *wrapped) {
    const struct call *call = wrapped->call;
    struct launches *launches = model.launches;
    struct guard guard;
    wrapped->memo[0] = 0;
    if (call->flags & CALL_FREES)
        late_cupti_wait();
    if (launches && call_destroys_stream(call)) {
        lock();
        progress_destroy_stream(&launches->progress, wrapped->arguments[0]);
        unlock();
    } else if (launches && ((call->flags & CALL_UNLOADS) || call->roles[0].role == ROLE_MODULE)) {
        launches->unloads++;
    } else if (frees_memory(wrapped) && guard_begin(&guard)) {
        wrapped->memo[0] = wrapped->entry == ENTRY_cuMemUnmap
                               ? wrapped->arguments[1]
                               : query_allocation_size(wrapped->arguments[0]);
        guard_end(&guard);
    }
}

static void note_reuse(struct launches *launches, const struct wrapped_call *wrapped) {
    const uintptr_t *arguments = wrapped->arguments;
    bool maps = wrapped->entry == ENTRY_cuMemMap;
    if (!maps && !strstr(wrapped->call->name, "Alloc"))
        return;
    uintptr_t address = maps ? arguments[0] : *(const uintptr_t *)arguments[0];
    struct guard guard;
    if (!guard_begin(&guard))
        return;
    size_t size = maps ? arguments[1] : query_allocation_size(address);
    lock();
    recent_frees_reuse(launches, address, size ? size : 1);
    guard_end_locked(&guard);
}

void frees_after(struct wrapped_call *wrapped) {
    struct guard guard;
    struct launches *launches = settings.faults == FAULTS_EXACT && wrapped->result == RESULT_SUCCESS
                                    ? history_start()
                                    : NULL;
    if (!launches)
        return;
    if (!wrapped->memo[0]) {
        if (wrapped->call->flags & CALL_HOLDS)
            note_reuse(launches, wrapped);
        return;
    }
    stack_entry bound = call_site_of(wrapped->thread, wrapped->call, wrapped->caller, UNWIND_OFTEN);
    if (!guard_begin_locked(&guard))
        return;
    struct event event = call_site_event(wrapped->thread, wrapped->call, bound, clock_now());
    recent_frees_add(launches, wrapped->arguments[0], wrapped->memo[0], &event);
    guard_end_locked(&guard);
}
