#include "lib/model/host_memory.h"

#include "lib/model/contexts.h"
#include "lib/model/resources.h"

enum {
    MOST_SHOWN = 3
};

static bool is_managed(const struct resource *memory) {
    return memory->made.call && !strcmp(memory->made.call, "cuMemAllocManaged");
}

/* What NVIDIA's libraries keep for themselves, the program cannot read. */
static bool host_may_read(const struct model *model, const struct resource *resource) {
    return (resource->kind == HANDLE_PINNED || is_managed(resource)) &&
           event_origin(model, &resource->made) != ORIGIN_NVIDIA;
}

static bool is_news(struct model *model, uint64_t key) {
    uint64_t *logged = model->resources.logged_losses;
    for (unsigned i = 0; i < MAX_LOGGED_LOSSES && logged[i] != key; i++) {
        if (!logged[i]) {
            logged[i] = key;
            return true;
        }
    }
    return false;
}

static void log_memory(struct log *log, const struct resource *memory) {
    log_open(log, NULL, '{');
    log_string(log, "kind", is_managed(memory) ? "managed" : "pinned");
    log_hex(log, "handle", memory->handle);
    log_number(log, "size", (int64_t)memory->size);
    log_event(log, &memory->made);
    log_close(log, '}');
}

void host_memory_log_loss(struct model *model, struct context *context) {
    const struct resource *resource, *shown[MOST_SHOWN];
    unsigned count = 0, shown_count = 0;
    uint64_t key = context->ended.stack;
    DL_FOREACH (context->resources, resource) {
        if (!host_may_read(model, resource))
            continue;
        count++;
        bool fresh = shown_count < MOST_SHOWN;
        for (unsigned i = 0; i < shown_count; i++)
            fresh &= shown[i]->made.stack != resource->made.stack;
        if (fresh) {
            shown[shown_count++] = resource;
            key = hash_mix(hash_handle(key), resource->made.stack);
        }
    }
    if (!count || model_is_exiting(model, &context->ended) || !is_news(model, key | 1))
        return;
    struct log *log = &model->log;
    context_log(model, context, LOG_RECORD);
    for (unsigned i = 0; i < shown_count; i++)
        log_stack(log, LOG_RECORD, shown[i]->made.stack);
    log_begin_event(log, "unmapped", &context->ended);
    log_number(log, "context", context->id);
    log_string(log, "how", context_how_ended(context));
    log_number(log, "count", count);
    log_open(log, "memory", '[');
    for (unsigned i = 0; i < shown_count; i++)
        log_memory(log, shown[i]);
    log_close(log, ']');
    log_end(log);
}
