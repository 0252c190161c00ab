#include "lib/track/failures.h"

#include "lib/checks/failure_checks.h"
#include "lib/checks/use_checks.h"
#include "lib/findings/findings.h"
#include "lib/findings/runtime_frames.h"
#include "lib/model/contexts.h"
#include "lib/model/failure_history.h"
#include "lib/model/resources.h"
#include "lib/model/shadow_stack.h"
#include "lib/track/callbacks.h"
#include "lib/track/captures.h"
#include "lib/track/configured.h"
#include "lib/track/ipc.h"
#include "lib/track/launches.h"
#include "lib/track/memory.h"
#include "lib/track/resources.h"
#include "lib/track/setup.h"

/* Results that answer a question, whoever asks it. */
static bool is_answer(int result) {
    return result == RESULT_NOT_READY || result == RESULT_PEER_ACCESS_ALREADY_ENABLED;
}

/* Results that no probe expects. */
static bool is_never_expected(int result) {
    return result_is_sticky(result) || result == RESULT_NOT_PERMITTED ||
           result == RESULT_OUT_OF_MEMORY ||
           (result >= RESULT_STREAM_CAPTURE_UNSUPPORTED &&
            result <= RESULT_STREAM_CAPTURE_WRONG_THREAD);
}

/* A query that is not about a context, and fails for want of one. The program may still expect
 * that, so what explains it is a note. */
static bool query_lacked_context(const struct call *call, int result) {
    return (result == RESULT_INVALID_CONTEXT || result == RESULT_CONTEXT_IS_DESTROYED) &&
           call_is_probe(call) && !strstr(call->name, "Ctx") && !strstr(call->name, "Pointer");
}

bool failure_matters(struct model *model, const struct call *call, int result) {
    if (is_answer(result))
        return false;
    if (result == RESULT_DEINITIALIZED) {
        RELAXED_STORE(model->shut_down, true);
        return call->flags & CALL_CLEANUP;
    }
    if (result == RESULT_NOT_INITIALIZED && model->inherited)
        return true;
    return !call_is_probe(call) || is_never_expected(result) || query_lacked_context(call, result);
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

static bool may_be_about_a_context(const struct failure *failure) {
    int result = failure->result;
    return result == RESULT_INVALID_VALUE || result == RESULT_HOST_MEMORY_NOT_REGISTERED ||
           result == RESULT_INVALID_CONTEXT || result == RESULT_INVALID_HANDLE ||
           result == RESULT_CONTEXT_IS_DESTROYED;
}

static void explain_by_context(struct model *model, struct thread *thread,
                               const struct failure *failure) {
    int result = failure->result;
    if (result == RESULT_DEINITIALIZED)
        explain_shutdown(model, failure);
    else if (result == RESULT_NOT_INITIALIZED && model->inherited)
        explain_fork(model, failure);
    else if (!may_be_about_a_context(failure) || explain_unconverted(model, failure) ||
             !failure->about_work || explain_death(model, thread, failure))
        return;
    else if (result == RESULT_INVALID_CONTEXT && !thread_depth(thread) &&
             needed_current(model, &failure->inputs))
        explain_no_context(model, thread, failure);
    else if (result == RESULT_INVALID_HANDLE || result == RESULT_INVALID_CONTEXT)
        explain_wrong_context(model, thread, failure);
}

/* The runtime binds and revives primaries by itself, and then tries again. */
static bool never_reaches_the_user(struct model *model, const struct failure *failure) {
    switch (failure->result) {
    case RESULT_NOT_INITIALIZED:
        return call_is_probe(failure->call);
    case RESULT_INVALID_CONTEXT:
    case RESULT_CONTEXT_IS_DESTROYED:
        return runtime_will_retry(model, failure->call, &failure->event);
    default:
        return false;
    }
}

static bool explain_by_kind(struct model *model, struct thread *thread,
                            const struct failure *failure) {
    return track_callback_failure(model, thread, failure) ||
           track_capture_failure(model, thread, failure) ||
           track_ipc_failure(model, thread, failure) ||
           track_setup_failure(model, thread, failure) ||
           track_resource_failure(model, thread, failure) ||
           track_configured_failure(model, thread, failure) ||
           track_memory_failure(model, thread, failure);
}

/* The runtime and NVIDIA's libraries try a query first, and see to a context afterwards. */
static bool may_be_a_trial(struct model *model, const struct event *query) {
    const struct stack *stack = model_stack(model, query);
    const struct module *caller = stack ? stack->frames[0]->module : NULL;
    struct stack_names names = runtime_frames_of(model, query);
    return !caller || caller->origin == ORIGIN_NVIDIA || names.from_runtime ||
           (names.unnamed && caller->origin != ORIGIN_BINDING);
}

void failure_explain(struct model *model, struct thread *thread, const struct failure *failure) {
    bool query = query_lacked_context(failure->call, failure->result);
    if (query && !failure->explained && may_be_a_trial(model, &failure->event))
        return;
    unsigned before = thread->findings;
    findings_attend_to(model, failure, query);
    bool explained = track_sticky_failure(model, thread, failure) || failure->explained ||
                     explain_by_kind(model, thread, failure);
    if (!explained) {
        explain_by_context(model, thread, failure);
        explained = thread->findings != before;
    }
    bool counts = failure->result != RESULT_DEINITIALIZED &&
                  (thread->findings != before || !never_reaches_the_user(model, failure));
    if (counts && !explained)
        report_unexplained(model, thread, failure);
    findings_attend_to(model, NULL, false);
    if (counts)
        failure_history_add(model, &failure->event, failure->result,
                            failure->explained || thread->findings != before ? thread->last_finding
                                                                             : 0);
}
