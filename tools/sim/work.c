#include "tools/sim/work.h"

#include "tools/sim/memory.h"

static struct {
    CUresult result;
    uint64_t time;
    bool seen;
} fault;

CUresult fault_seen(void) {
    return fault.seen ? fault.result : CUDA_SUCCESS;
}

static void postpone(struct moment *moment, struct moment until) {
    if (moment->time < until.time)
        moment->time = until.time;
    if (moment->host_functions < until.host_functions)
        moment->host_functions = until.host_functions;
}

static bool is_blocking(const struct queue *queue) {
    return !queue->stream || !(queue->stream->flags & CU_STREAM_NON_BLOCKING);
}

struct moment queue_done(const struct queue *queue) {
    return queue->stream ? queue->stream->done : queue->context->blocking_done;
}

void queue_delay(const struct queue *queue, struct moment until) {
    if (queue->stream)
        postpone(&queue->stream->done, until);
    if (is_blocking(queue))
        postpone(&queue->context->blocking_done, until);
    postpone(&queue->context->sharing->done, until);
}

CUresult work_submit(const struct queue *queue, const struct work *work) {
    TRY(capture_refuse_legacy(queue));
    if (capture_holds(queue->stream))
        return capture_add(queue->stream, work);
    bool on_host = work->host_function || work->callback;
    if (fault.result && queue_done(queue).time >= fault.time) /* the GPU never gets to it */
        return CUDA_SUCCESS;
    CUresult result = work->run ? work->run(work, queue->context) : CUDA_SUCCESS;
    if (result == CUDA_SUCCESS && !work->nanoseconds && !on_host)
        return CUDA_SUCCESS;

    struct moment end = queue_done(queue);
    postpone(&end, (struct moment){.time = driver_now()});
    end.time += work->nanoseconds;
    if (on_host)
        end.host_functions = host_function_queue(work, end.time);
    if (result != CUDA_SUCCESS && (!fault.result || end.time < fault.time)) {
        fault.result = result;
        fault.time = end.time;
        driver_wake();
    }
    queue_delay(queue, end);
    return CUDA_SUCCESS;
}

CUresult work_query(struct moment moment) {
    uint64_t now = moment.time || fault.result ? driver_now() : 0;
    fault.seen = fault.result && fault.time <= now;
    TRY(fault_seen());
    bool over = moment.time <= now && moment.host_functions <= host_functions_returned();
    return over ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult work_wait(struct moment moment) {
    CUresult result;
    while ((result = work_query(moment)) == CUDA_ERROR_NOT_READY) {
        /* With only host functions left, their thread does the waking. */
        uint64_t deadline = moment.host_functions > host_functions_returned() ? 0 : moment.time;
        if (fault.result && (!deadline || fault.time < deadline))
            deadline = fault.time;
        driver_sleep(deadline);
    }
    pools_release_spare();
    return result;
}
