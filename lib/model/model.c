#include "lib/model/model.h"

void model_init(struct model *model, const struct options *options, struct stacks *stacks,
                const struct model_host *host, const struct log_sink *sink, char *log_buffer) {
    static unsigned generations;
    model->epoch = 1;
    model->options = options;
    model->host = *host;
    model->stacks = stacks;
    model->local_rank = UNKNOWN;
    model->log = (struct log){
        .sink = *sink, .stacks = stacks, .generation = ++generations, .limit = options->max_log};
    model->log.buffer = log_buffer;
    struct resource *anchor = &model->resources.anchor;
    HASH_ADD(hh, model->resources.by_handle, handle, sizeof anchor->handle, anchor);
}

void model_advance(struct model *model) {
    atomic_fetch_add_explicit(&model->epoch, 1, memory_order_relaxed);
}

void model_out_of_memory(struct model *model) {
    log_lose(&model->log, LOG_RECORD, "ctxsan ran out of memory", 1);
}

struct device *model_device(struct model *model, int ordinal) {
    return ordinal >= 0 && ordinal < MAX_DEVICES ? &model->devices[ordinal] : NULL;
}

struct stack *model_stack(const struct model *model, const struct event *event) {
    return stacks_find(model->stacks, event->stack);
}

const struct library *model_library(const struct model *model, const struct event *event) {
    const struct stack *stack = model_stack(model, event);
    return stack ? stack->library : NULL;
}

bool model_is_exiting(const struct model *model, const struct event *event) {
    const struct stack *stack = model_stack(model, event);
    return stack && stack->exiting;
}

const char *library_name(const struct library *library) {
    return library ? library->name : "unknown code";
}

void model_count_dead(struct model *model, uintptr_t handle, int change) {
    _Atomic uint8_t *slot = &model->maybe_dead[maybe_dead_slot(handle)];
    uint8_t count = RELAXED_LOAD(*slot);
    if (!RELAXED_LOAD(model->any_dead))
        RELAXED_STORE(model->any_dead, true);
    if (count != UINT8_MAX) /* a slot that overflowed stays suspect */
        RELAXED_STORE(*slot, (uint8_t)(count + change));
}

void model_follow(struct model *model, enum follower follower, unsigned flags) {
    RELAXED_STORE(model->follows[follower], flags);
    for (follower = 0; follower < FOLLOWER_COUNT; follower++)
        flags |= RELAXED_LOAD(model->follows[follower]);
    RELAXED_STORE(model->followed, flags);
}
