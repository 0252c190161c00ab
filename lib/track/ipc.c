#include "lib/track/ipc.h"

#include "lib/checks/ipc_checks.h"
#include "lib/model/contexts.h"
#include "lib/model/resources.h"
#include "lib/model/shadow_stack.h"

enum {
    IPC_HANDLE_BYTES = 64
};

uint64_t ipc_digest(uintptr_t handle) {
    return hash_bytes((const void *)handle, IPC_HANDLE_BYTES) | 1;
}

void track_share(struct model *model, struct thread *thread, struct share *share) {
    const struct resource *resource =
        share->side == SHARE_EXPORT ? resource_find(model, share->start) : NULL;
    struct context *current = context_of_slot(model, thread_top(thread));
    if (resource && !resource->dead)
        share->context = resource->context;
    else if (current && (current = context_resource_owner(model, current)))
        share->context = current->id;
    share_begin(model, share);
}

bool track_ipc_failure(struct model *model, struct thread *thread, const struct failure *failure) {
    const struct context *current = context_of_slot(model, thread_top(thread));
    if (!(failure->call->flags & CALL_SHARES) || !strstr(failure->call->name, "Open") || !current ||
        context_has_ended(current))
        return false;
    uint64_t digest = ipc_digest(failure->arguments[1]);
    const struct share *own = share_exported_as(model, digest);
    if (own)
        report_opened_by_exporter(model, failure, own);
    else if (failure->result == RESULT_INVALID_VALUE || failure->result == RESULT_INVALID_HANDLE)
        report_handle_refused(model, failure, digest);
    else
        return false;
    return true;
}
