#include "tools/ctxsan/report/contexts.h"

#include <string.h>

/* Most of a context is local memory set aside for every thread that the GPU can hold. For an
 * H200 this gives 528 MiB, where 523 were measured. */
enum {
    BYTES_PER_GPU_THREAD = 2 << 10,
    GREEN_CONTEXT_BYTES = 6 << 20,
    MAX_GPU_THREADS = 1 << 26
};

int64_t context_cost(const struct context *context) {
    if (context->begin_duration == UNKNOWN)
        return context->end_duration;
    return context->begin_duration + (context->end_duration > 0 ? context->end_duration : 0);
}

int64_t context_memory(const struct context *context) {
    const struct device *device = context->device;
    int64_t threads = (int64_t)device->sm_count * device->threads_per_sm;
    if (context->kind == CONTEXT_GREEN)
        return GREEN_CONTEXT_BYTES;
    if (device->sm_count <= 0 || threads <= 0 || threads > MAX_GPU_THREADS)
        return UNKNOWN;
    return threads * BYTES_PER_GPU_THREAD;
}

void context_count_memory(const struct context *context, int sign) {
    struct device *device = context->device;
    int64_t bytes = context_memory(context);
    device->has_contexts = true;
    if (bytes != UNKNOWN)
        device->memory += sign * bytes;
    if (device->memory > device->peak_memory)
        device->peak_memory = device->memory;
}

bool process_has_stand_in_cupti(const struct process *process) {
    return process->cupti.version == 0;
}

int64_t real_cupti_id(const struct process *process, int64_t id) {
    return process_has_stand_in_cupti(process) ? UNKNOWN : id;
}

bool context_has_drivers_ids(const struct context *context) {
    return context->cupti_source && !strcmp(context->cupti_source, "driver") &&
           !context->cupti_missing;
}

const char *context_cupti_missing(const struct process *process, const struct context *context) {
    if (context->cupti_source && !strcmp(context->cupti_source, "driver"))
        return context->cupti_missing ? context->cupti_missing : "CUPTI was not asked";
    if (context->cupti_context == UNKNOWN)
        return context->cupti_missing ? context->cupti_missing : "the log does not say why";
    return process_has_stand_in_cupti(process) ? "the process ran with the stand-in CUPTI" : NULL;
}

struct opening context_opening(struct report *report, const struct process *process,
                               const struct context *context) {
    const struct stack *own = event_stack(report, &context->began), *stack;
    const struct opening direct = {own->user_frame, context->adopted ? "first bind" : "creation",
                                   false};
    if (own->has_user_frame)
        return direct;
    for (const struct step *step = context->history; step; step = step->next) {
        bool bound = step->kind == STEP_BOUND;
        if ((bound || step->kind == STEP_RETAINED) &&
            (stack = event_stack(report, &step->event))->has_user_frame)
            return (struct opening){stack->user_frame, bound ? "first bind" : "first retain", true};
    }
    stack = event_stack(report, &process->init);
    return stack->has_user_frame ? (struct opening){stack->user_frame, "cuInit", true} : direct;
}

struct change {
    int64_t time;
    int step;
};

static int by_time(const void *left, const void *right) {
    const struct change *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(b->step, a->step);
}

void process_count_live(const struct process *process,
                        void (*visit)(void *user, int64_t time, int64_t live), void *user) {
    ARRAY(struct change) changes = {0};
    for (size_t i = 0; i < process->contexts.count; i++) {
        const struct context *context = context_at(process, i);
        ARRAY_ADD(changes, (struct change){context_start(context), +1});
        if (context->end)
            ARRAY_ADD(changes, (struct change){context_finish(process, context), -1});
    }
    ARRAY_SORT(changes, by_time);
    int64_t live = 0;
    for (size_t i = 0; i < changes.count; i++)
        visit(user, changes.items[i].time, live += changes.items[i].step);
    pool_free(changes.items);
}

int64_t context_start(const struct context *context) {
    return context->began.time == UNKNOWN ? 0 : context->began.time;
}

int64_t context_finish(const struct process *process, const struct context *context) {
    int64_t time = context->end ? context->end->event.time : UNKNOWN;
    return time < context_start(context) ? process->last_time : time;
}

int64_t device_wasted(const struct device *device) {
    /* Strays that followed one another never held their memory together. */
    return device->wasted < device->peak_memory ? device->wasted : device->peak_memory;
}

static int by_place(const void *left, const void *right) {
    const struct gpu *a = *(struct gpu *const *)left, *b = *(struct gpu *const *)right;
    if (a->host != b->host)
        return strverscmp(a->host, b->host);
    if (a->device->ordinal != b->device->ordinal)
        return COMPARE(a->device->ordinal, b->device->ordinal);
    return COMPARE(a->holders.items[0].process->index, b->holders.items[0].process->index);
}

struct gpu_list report_gpus(const struct report *report) {
    struct gpu_list gpus = {0};
    struct map by_identity = {0};
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = report->processes.items[i];
        for (size_t j = 0; j < process->devices.count; j++) {
            const struct device *device = process->devices.items[j].record;
            if (!device->has_contexts)
                continue;
            const intptr_t key[] = {(intptr_t)process->host, (intptr_t)device->uuid,
                                    device->uuid ? 0 : device->ordinal};
            struct gpu **slot = (struct gpu **)map_slot(&by_identity, key, sizeof key);
            if (!*slot) {
                *slot = pool_alloc(sizeof **slot);
                **slot = (struct gpu){.host = process->host, .device = device};
                ARRAY_ADD(gpus, *slot);
            }
            ARRAY_ADD((*slot)->holders, (struct gpu_holder){process, device});
            (*slot)->memory += device->peak_memory;
            (*slot)->wasted += device_wasted(device);
        }
    }
    ARRAY_SORT(gpus, by_place);
    return gpus;
}
