#include "lib/model/context_end.h"

#include "lib/model/binders.h"
#include "lib/model/configured.h"
#include "lib/model/contexts.h"
#include "lib/model/event_cache.h"
#include "lib/model/holdings.h"
#include "lib/model/launches.h"
#include "lib/model/resources.h"
#include "lib/model/shares.h"

void context_discard(struct model *model, struct context *context) {
    struct device *device = model_device(model, context->device);
    if (device && device->primary == context)
        device->primary = NULL;
    if (context_has_ended(context))
        context_count_forgotten(context);
    else
        DL_DELETE(model->contexts.alive, context);
    binders_free(&context->binders);
    context_stop_idling(model, context);
    launches_end_context(model, context);
    resources_forget_context(model, context);
    context_release_handle(model, context);
    HASH_DELETE(by_id, model->contexts.by_id, context);
    memory_put(context, sizeof *context);
    model_advance(model);
}

static void bury(struct model *model, struct context *context) {
    DL_DELETE(model->contexts.alive, context);
    DL_APPEND(model->contexts.dead, context);
    if (++model->contexts.dead_count <= MAX_DEAD_CONTEXTS)
        return;
    struct context *oldest = model->contexts.dead;
    DL_DELETE(model->contexts.dead, oldest);
    model->contexts.dead_count--;
    context_discard(model, oldest);
}

void context_end(struct model *model, struct context *context, const struct event *event,
                 int64_t cost, bool refused) {
    event_cache_flush_all(model);
    if (!context->held_back)
        context_log(model, context, LOG_RECORD);
    context_stop_idling(model, context);
    context->state = CONTEXT_ENDED;
    context->ended = *event;
    context->end_cost = cost;
    context->end_refused = refused;
    if (HASH_HOLDS(by_handle, context))
        model_count_dead(model, context->handle, +1);
    launches_end_context(model, context);
    shares_end_context(model, context);
    holdings_end_context(model, context);
    configured_end_context(model, context);
    resources_end_context(model, context);
    model_advance(model);
    context_log_end(model, context);
    bury(model, context);
}
