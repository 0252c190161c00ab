#include "lib/track/failures.h"

#include "lib/checks/failure_checks.h"
#include "lib/checks/use_checks.h"
#include "lib/findings/runtime_frames.h"
#include "lib/model/contexts.h"
#include "lib/model/resources.h"
#include "lib/model/shadow_stack.h"

bool failure_matters(struct model *model, const struct call *call, int result) {
    bool query = call->flags & CALL_QUERY;
    switch (result) {
    case RESULT_NOT_INITIALIZED:
        return model->inherited;
    case RESULT_DEINITIALIZED:
        RELAXED_STORE(model->shut_down, true);
        return call->flags & CALL_CLEANUP;
    case RESULT_INVALID_VALUE:
        return !query && RELAXED_LOAD(model->dead_allocations);
    case RESULT_HOST_MEMORY_NOT_REGISTERED:
    case RESULT_INVALID_CONTEXT:
    case RESULT_INVALID_HANDLE:
    case RESULT_CONTEXT_IS_DESTROYED:
        return !query;
    default:
        return false;
    }
}

static const struct resource *dead_input(const struct model *model, const struct inputs *inputs,
                                         enum handle_kind given, enum handle_kind recorded) {
    const struct resource *resource = resource_find(model, inputs_first(inputs, given));
    return resource && resource->dead && resource->kind == recorded ? resource : NULL;
}

/* What is dead and was not reported before the call, because the call might have been sound. */
static const struct resource *dead_cause(const struct model *model, const struct failure *failure) {
    if (failure->result == RESULT_HOST_MEMORY_NOT_REGISTERED)
        return dead_input(model, &failure->inputs, HANDLE_MEMORY, HANDLE_REGISTERED);
    if (call_destroys_stream(failure->call))
        return dead_input(model, &failure->inputs, HANDLE_STREAM, HANDLE_STREAM);
    return failure->dead_pointer ? resource_find_dead_memory(model, failure->dead_pointer) : NULL;
}

static bool explain_death(struct model *model, struct thread *thread,
                          const struct failure *failure) {
    const struct resource *dead = dead_cause(model, failure);
    if (dead) {
        report_dead_resource(model, &failure->event, dead, &failure->inputs);
        return true;
    }
    struct context *current = context_of_slot(model, thread_top(thread));
    if (!context_has_ended(current) || (failure->result != RESULT_CONTEXT_IS_DESTROYED &&
                                        failure->result != RESULT_INVALID_CONTEXT))
        return false;
    if (current->kind != CONTEXT_PRIMARY ||
        !runtime_will_retry(model, failure->call, &failure->event))
        report_dead_context(model, "used", &failure->event, current, thread);
    return true;
}

/* A call that names a stream works in that stream's context. One that names a sound context, as
 * cuCtxEnablePeerAccess does, can only have been refused for the current one. */
static bool needed_current(struct model *model, const struct inputs *inputs) {
    const struct context *named = context_by_handle(model, inputs->target);
    return !inputs->target || (named && named->state == CONTEXT_ALIVE);
}

void failure_explain(struct model *model, struct thread *thread, const struct failure *failure) {
    int result = failure->result;
    if (result == RESULT_DEINITIALIZED)
        explain_shutdown(model, failure);
    else if (result == RESULT_NOT_INITIALIZED)
        explain_fork(model, failure);
    else if (explain_unconverted(model, failure) || !failure->about_work ||
             explain_death(model, thread, failure))
        return;
    else if (result == RESULT_INVALID_CONTEXT && !thread_depth(thread) &&
             needed_current(model, &failure->inputs))
        explain_no_context(model, thread, failure);
    else if (result == RESULT_INVALID_HANDLE || result == RESULT_INVALID_CONTEXT)
        explain_wrong_context(model, thread, failure);
}
