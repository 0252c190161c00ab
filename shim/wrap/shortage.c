#include "shim/wrap/shortage.h"

#include "lib/model/contexts.h"
#include "lib/model/resources.h"
#include "lib/model/shadow_stack.h"
#include "shim/driver/demands.h"
#include "shim/driver/memory_queries.h"
#include "shim/host/clock.h"
#include "shim/host/guard.h"
#include "shim/session/neighbours.h"

enum {
    NEIGHBOURS_KEEP_FOR = 20 * 1000 * 1000 /* nanoseconds: a program may retry in a tight loop */
};

/* The GPU of the stream or context that the call names, or else of the current one. */
static int gpu_of(struct thread *thread, uintptr_t target) {
    lock();
    const struct resource *stream = target ? resource_find(&model, target) : NULL;
    const struct context *context = stream ? context_by_id(&model, stream->context)
                                           : context_of_slot(&model, thread_top(thread));
    int ordinal = context ? context->device : UNKNOWN;
    unlock();
    return ordinal;
}

void shortage_measure(struct thread *thread, const struct failure *failure) {
    struct shortage *shortage = &thread->status.shortage;
    struct demand demand = {0};
    int place = thread->contexts.opening_device;
    if (failure->arguments) {
        demand = demand_of((enum entry)(failure->call - entries), failure->arguments, false);
        place = demand.kind && demand.place != PLACE_OF_CONTEXT
                    ? (int)demand.place
                    : gpu_of(thread, failure->inputs.target);
    }
    int64_t now = clock_now();
    bool fresh = shortage->neighbours_seen_at && place == shortage->place &&
                 now - shortage->neighbours_seen_at < NEIGHBOURS_KEEP_FOR;
    bool gpu = place >= 0 && place < MAX_DEVICES;
    if (!fresh)
        *shortage = (struct shortage){.place = place < PLACE_COUNT ? place : UNKNOWN};
    shortage->asked = demand.kind ? demand.size : UNKNOWN;
    if (!gpu || gpu_of(thread, 0) != place || !query_free_memory(&shortage->free, &shortage->total))
        shortage->free = shortage->total = UNKNOWN;
    if (gpu && !fresh) {
        unsigned char uuid[UUID_SIZE];
        query_uuid(place, uuid);
        neighbours_find(uuid, shortage);
        shortage->neighbours_seen_at = clock_now();
    }
}
