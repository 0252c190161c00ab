#include "lib/track/failures.h"

#include "lib/findings/findings.h"
#include "lib/findings/print.h"
#include "lib/findings/runtime_frames.h"
#include "lib/model/contexts.h"
#include "lib/model/event_cache.h"
#include "lib/model/resources.h"
#include "lib/track/binds.h"
#include "lib/track/uses.h"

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

static void explain_shutdown(struct model *model, const struct failure *failure) {
    const struct library *library = model_library(model, &failure->event);
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_AFTER_SHUTDOWN, SEVERITY_NOTE,
                      library ? library->id : 0))
        return;
    finding_add_event(&finding, "cleaned up", &failure->event, NULL);
    finding_close(&finding, "clean up before main returns, or ignore CUDA_ERROR_DEINITIALIZED here",
                  "%s called %s after the driver had shut down", library_name(library),
                  failure->event.call);
}

static void explain_fork(struct model *model, const struct failure *failure) {
    const struct call *call = failure->call;
    struct stack_names names = runtime_frames_of(model, &failure->event);
    /* The runtime's work fails in the query or cuInit that it begins with. */
    bool probe = !names.real_work && ((call->flags & CALL_QUERY) || !strcmp(call->name, "cuInit"));
    if (probe && (call->flags & CALL_QUERY) && !names.from_runtime)
        return;
    model->used_after_fork |= !probe && !model_is_exiting(model, &failure->event);
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_USE_AFTER_FORK,
                      model->used_after_fork ? SEVERITY_ERROR : SEVERITY_NOTE, 0))
        return;
    const struct stack *init = model_stack(model, &model->init);
    finding_add_event(&finding, "used in the child", &failure->event, NULL);
    finding_add_event(&finding, "forked", &model->fork, NULL);
    finding_add_event(&finding, "initialised in the parent", &model->init, NULL);
    finding_blame(&finding);
    finding_close(&finding, "fork before CUDA is initialised, or start the child with exec (spawn)",
                  "%s failed in a forked child, since %s had initialised CUDA in its parent%s",
                  failure->event.call, library_name(model_library(model, &model->init)),
                  init && init->importing ? " during an import" : "");
}

static bool explain_context_argument(struct model *model, const struct failure *failure) {
    struct context *context =
        context_by_handle(model, inputs_first(&failure->inputs, HANDLE_CONTEXT));
    if (!context || context->kind != CONTEXT_GREEN || context->converted ||
        context->state != CONTEXT_ALIVE)
        return false;
    struct finding finding;
    if (finding_open(&finding, model, CHECK_GREEN_UNCONVERTED, SEVERITY_ERROR,
                     failure->event.stack)) {
        finding_add_event(&finding, "used", &failure->event, context);
        finding_add_created(&finding, context);
        finding_close(&finding,
                      "pass the context that cuCtxFromGreenCtx returns; a cast is not enough",
                      "%s was given the green handle of context #%u, which was never converted",
                      failure->event.call, context->id);
    }
    return true;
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
        uses_report_dead_resource(model, &failure->event, dead, &failure->inputs);
        return true;
    }
    struct context *current = context_of_slot(model, thread_top(thread));
    if (!context_has_ended(current) || (failure->result != RESULT_CONTEXT_IS_DESTROYED &&
                                        failure->result != RESULT_INVALID_CONTEXT))
        return false;
    if (current->kind != CONTEXT_PRIMARY ||
        !runtime_will_retry(model, failure->call, &failure->event))
        uses_report_dead_context(model, "used", &failure->event, current, thread);
    return true;
}

/* Where the context is that this thread lacks: current on another thread, or else nowhere. */
static void add_elsewhere(struct finding *finding, const struct thread *thread) {
    struct model *model = finding->model;
    FOR_EACH_THREAD (model, other) {
        if (other != thread && thread_depth(other) && thread_is_live(model, other)) {
            finding_add_bound(finding, other, thread_top(other));
            return;
        }
    }
    struct context *newest = NULL;
    for (struct context *context = model->by_id; context; context = context->by_id.next)
        if (context->logged && !context_has_ended(context))
            newest = context;
    if (!thread->left)
        finding_add_created(finding, newest);
}

static void explain_no_context(struct model *model, struct thread *thread,
                               const struct failure *failure) {
    if (runtime_will_retry(model, failure->call, &failure->event))
        return;
    if (!thread->first_without_context)
        thread->first_without_context = failure->event.stack;
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_NO_CONTEXT, SEVERITY_ERROR,
                      thread->left ? entry_stack(thread->left) : thread->first_without_context))
        return;
    finding_add_event(&finding, "used", &failure->event, NULL);
    bool emptied = finding_add_emptied(&finding, thread);
    add_elsewhere(&finding, thread);
    char label[THREAD_LABEL_SIZE];
    finding_close(&finding,
                  model->go ? "goroutines move between threads: call runtime.LockOSThread before "
                              "binding the context"
                  : emptied ? "keep the context current until this work is done, or push it again"
                            : "contexts are current per thread: push or set one on this thread",
                  "%s failed on thread %s, which has no current context", failure->event.call,
                  thread_label(&thread->who, label));
}

/* One side of a mismatch: a resource's context, or the current one if `resource` is NULL. */
struct party {
    const struct resource *resource;
    struct context *context;
};

static unsigned list_parties(struct model *model, struct thread *thread,
                             const struct inputs *inputs, struct party parties[MAX_INPUTS + 1]) {
    unsigned count = 0;
    for (unsigned i = 0; i < inputs->count; i++) {
        const struct resource *resource = resource_find(model, inputs->items[i].handle);
        struct context *context = resource ? context_by_id(model, resource->context) : NULL;
        /* Memory may be used from any context. */
        if (context && resource->kind == inputs->items[i].kind && resource->kind != HANDLE_MEMORY)
            parties[count++] = (struct party){resource, context};
    }
    struct context *current = context_of_slot(model, thread_top(thread));
    if (current && !inputs->target && count == 1)
        parties[count++] = (struct party){NULL, current};
    return count;
}

/* Blames the call that took this thread away from the context that the handle needs. */
static void add_switch(struct finding *finding, struct thread *thread, const struct party *one,
                       const struct party *other) {
    struct stack_slot *top = thread_top(thread);
    struct context *current = context_of_slot(finding->model, top);
    if (current != one->context && current != other->context)
        return;
    struct context *needed = current == one->context ? other->context : one->context;
    struct event left = thread_event(thread, thread->left);
    if (thread_depth(thread) < MAX_SLOTS && entry_op(thread->left) == OP_POP &&
        context_of_slot(finding->model, top + 1) == needed) {
        finding_add_event(finding, "popped", &left, needed);
        finding_blame(finding);
        finding_add_bound(finding, thread, top);
    } else {
        finding_add_bound(finding, thread, top);
        finding_blame(finding);
    }
}

static void report_mismatch(struct model *model, struct thread *thread,
                            const struct failure *failure, const struct party *one,
                            const struct party *other) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_WRONG_CONTEXT, SEVERITY_ERROR,
                      (uint64_t)one->context->created.stack << 32 |
                          entry_stack(RELAXED_LOAD(thread_top(thread)->bound))))
        return;
    finding_cite(&finding, one->context);
    finding_add_event(&finding, "used", &failure->event, NULL);
    add_switch(&finding, thread, one, other);
    finding_add_made(&finding, one->resource);
    if (other->resource)
        finding_add_made(&finding, other->resource);
    finding_add_created(&finding, one->context);
    finding_add_created(&finding, other->context);
    finding_close(&finding, "make and use handles that go together under the same context",
                  "%s failed with %s: its %s, made by %s, belongs to context #%u, but %s%s %s "
                  "context #%u",
                  failure->event.call, result_name(failure->result),
                  handle_kind_names[one->resource->kind],
                  library_name(model_library(model, &one->resource->made)), one->context->id,
                  other->resource ? "its " : "the thread",
                  other->resource ? handle_kind_names[other->resource->kind] : "",
                  other->resource ? "belongs to" : "was in", other->context->id);
}

static void explain_mismatch(struct model *model, struct thread *thread,
                             const struct failure *failure) {
    event_cache_flush_all(model);
    struct party parties[MAX_INPUTS + 1];
    unsigned count = list_parties(model, thread, &failure->inputs, parties);
    for (unsigned i = 1; i < count; i++) {
        if (context_resource_owner(model, parties[0].context) !=
            context_resource_owner(model, parties[i].context)) {
            report_mismatch(model, thread, failure, &parties[0], &parties[i]);
            return;
        }
    }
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
    else if (explain_context_argument(model, failure) || !failure->about_work ||
             explain_death(model, thread, failure))
        return;
    else if (result == RESULT_INVALID_CONTEXT && !thread_depth(thread) &&
             needed_current(model, &failure->inputs))
        explain_no_context(model, thread, failure);
    else if (result == RESULT_INVALID_HANDLE || result == RESULT_INVALID_CONTEXT)
        explain_mismatch(model, thread, failure);
}
