/* The launch history's streams, and the calls that order them and wait for them. */
#include "lib/model/captures.h"
#include "lib/model/contexts.h"
#include "lib/model/resources.h"
#include "lib/model/shadow_stack.h"
#include "shim/driver/kernels.h"
#include "shim/host/settings.h"
#include "shim/session/session.h"
#include "shim/wrap/exact.h"
#include "shim/wrap/history.h"

#include <cuda.h>
#include <stdlib.h>

enum {
    LARGEST_UNWAITED_UPLOAD = 64 << 10 /* the driver may queue a smaller one, and return */
};

struct launches *history_start(void) {
    struct launches *launches = model.launches;
    struct guard guard;
    if (launches || settings.faults == FAULTS_OFF || !guard_begin_locked(&guard))
        return launches;
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    if ((launches = launches_of(&model)))
        launches->blocking = blocking && !strcmp(blocking, "1");
    guard_end_locked(&guard);
    return launches;
}

static __attribute__((noinline)) struct stream_progress *
add_stream(struct launches *launches, struct thread *thread, uintptr_t stream, uintptr_t key) {
    struct guard guard;
    if (!guard_begin(&guard))
        return NULL;
    /* Asking about a stream that is being captured would break the capture. */
    bool blocking = stream <= LAST_DEFAULT_STREAM ||
                    (!captures_any_open(&model) && query_stream_is_blocking(stream));
    lock();
    const struct resource *made = resource_find(&model, stream);
    const struct context *context = made && made->kind == HANDLE_STREAM
                                        ? context_by_id(&model, made->context)
                                        : context_of_slot(&model, thread_top(thread));
    struct stream_progress *progress =
        context && context->state == CONTEXT_ALIVE
            ? progress_add(&launches->progress, context, key, stream, blocking)
            : NULL;
    guard_end_locked(&guard);
    return progress;
}

struct stream_progress *history_stream(struct launches *launches, struct thread *thread,
                                       uintptr_t stream) {
    uintptr_t key = progress_key(thread, stream, RELAXED_LOAD(thread_top(thread)->handle));
    struct stream_progress *progress = progress_find(&launches->progress, key);
    return LIKELY(progress) ? progress : add_stream(launches, thread, stream, key);
}

static bool is_host_memory(uintptr_t pointer) {
    struct guard guard;
    if (!guard_begin(&guard))
        return false;
    bool host = query_is_host_memory(pointer);
    guard_end(&guard);
    return host;
}

/* Only a copy to the host is sure to have waited when it returns, or a large one from it. */
static bool copy_waits(const struct call *call, const uintptr_t *arguments) {
    const char *kind = call->name + strlen("cuMemcpy");
    enum role role = call->roles[0].role;
    if (!*kind)
        return arguments[2] && is_host_memory(arguments[0]);
    if (role == ROLE_COPY_2D && arguments[0]) {
        const CUDA_MEMCPY2D *copy = (const CUDA_MEMCPY2D *)arguments[0];
        return copy->dstMemoryType == CU_MEMORYTYPE_HOST && copy->WidthInBytes && copy->Height;
    }
    if (role == ROLE_COPY_3D && arguments[0]) {
        const CUDA_MEMCPY3D *copy = (const CUDA_MEMCPY3D *)arguments[0];
        return copy->dstMemoryType == CU_MEMORYTYPE_HOST && copy->WidthInBytes && copy->Height &&
               copy->Depth;
    }
    if (!strcmp(kind, "HtoD"))
        return role && arguments[2] > LARGEST_UNWAITED_UPLOAD;
    return !strcmp(kind, "DtoH") ? (uint32_t)arguments[2] != 0
                                 : !strcmp(kind, "AtoH") && (uint32_t)arguments[3];
}

void history_before_wait(struct history_ticket *ticket, struct thread *thread, enum entry entry,
                         const uintptr_t *arguments) {
    const struct call *call = &entries[entry];
    struct launches *launches = model.launches;
    ticket->wait.stream = NULL;
    if (!launches || ((call->flags & CALL_RUNS) && !copy_waits(call, arguments)))
        return;
    ticket->wait = wait_of_call(launches, thread, call, arguments);
    if (ticket->wait.stream && !ticket->wait.below)
        ticket->wait.below = progress_tick(&launches->progress);
    if (ticket->wait.stream && settings.faults == FAULTS_EXACT)
        exact_before_wait(launches, call, &ticket->wait);
}

int history_after_wait(const struct history_ticket *ticket, enum entry entry,
                       const uintptr_t *arguments) {
    int result = settings.faults == FAULTS_EXACT
                     ? exact_hidden_error(&entries[entry], &ticket->wait, arguments[0])
                     : RESULT_SUCCESS;
    if (result == RESULT_SUCCESS)
        progress_prove(&RELAXED_LOAD(model.launches)->progress, &ticket->wait);
    return result;
}

/* In a capture a record or a wait orders only the graph. Which streams are captured is not known
 * here, so while any is, they all go unnoted. */
void history_order(struct thread *thread, enum entry entry, const uintptr_t *arguments) {
    const struct call *call = &entries[entry];
    struct launches *launches = model.launches;
    if (!launches)
        return;
    struct progress *progress = &launches->progress;
    bool event_first = call->roles[0].role == ROLE_EVENT;
    uintptr_t event = arguments[!event_first];
    struct stream_progress *stream = NULL;
    if (call->roles[event_first].role == ROLE_STREAM && !RELAXED_LOAD(progress->open_captures))
        stream =
            history_stream(launches, thread, stream_meant(arguments[event_first], call->flags));
    if (event_first || entry == ENTRY_cuCtxRecordEvent || entry == ENTRY_cuGreenCtxRecordEvent) {
        progress_record_event(progress, event, stream);
    } else if (stream) {
        struct wait wait = progress_of_event(progress, event);
        progress_depend(progress, stream, &wait);
    }
}
