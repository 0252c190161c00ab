#include "shim/wrap/shortage.h"

#include "lib/model/captures.h"
#include "lib/model/contexts.h"
#include "lib/model/pools.h"
#include "lib/model/resources.h"
#include "lib/model/shadow_stack.h"
#include "shim/driver/demands.h"
#include "shim/driver/memory_queries.h"
#include "shim/host/clock.h"
#include "shim/host/guard.h"
#include "shim/session/neighbours.h"
#include "shim/wrap/pool_calls.h"

enum {
    NEIGHBOURS_KEEP_FOR = 20 * 1000 * 1000 /* nanoseconds: a program may retry in a tight loop */
};

/* The GPU of the stream or context that the call names, or else of the current one. */
static int gpu_of(struct thread *thread, uintptr_t target) {
    lock();
    const struct resource *stream = target ? resource_find(&model, target) : NULL;
    const struct context *context = stream   ? context_by_id(&model, stream->context)
                                    : target ? context_by_handle(&model, target)
                                             : context_of_slot(&model, thread_top(thread));
    if (target && !context)
        context = context_by_green_handle(&model, target);
    int ordinal = context ? context->device : UNKNOWN;
    unlock();
    return ordinal;
}

/* A pool need not be on its stream's GPU. */
static int place_of_named_pool(uintptr_t handle, int gpu_of_stream) {
    lock();
    int place = pool_place(&model, handle);
    unlock();
    bool may_ask = place == UNKNOWN && gpu_of_stream != UNKNOWN && !captures_any_open(&model);
    return may_ask && query_default_pool(gpu_of_stream) == handle ? gpu_of_stream : place;
}

void shortage_measure(struct thread *thread, const struct failure *failure) {
    struct shortage *shortage = &thread->status.shortage;
    struct demand demand = {0};
    int place = thread->contexts.opening_device;
    if (failure->arguments) {
        enum entry entry = (enum entry)(failure->call - entries);
        demand = demand_of(entry, failure->arguments, false);
        place = demand.kind && demand.place != PLACE_OF_CONTEXT
                    ? (int)demand.place
                    : gpu_of(thread, failure->inputs.target);
        if (names_pool(entry))
            place = place_of_named_pool(failure->arguments[2], place);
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
