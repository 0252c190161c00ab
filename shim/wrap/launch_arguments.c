#include "shim/wrap/launch_arguments.h"

#include "lib/model/resources.h"
#include "lib/track/configured.h"
#include "lib/track/victims.h"
#include "shim/driver/kernels.h"
#include "shim/driver/queries.h"
#include "shim/session/session.h"
#include "shim/wrap/resources.h"

/* The other way to pass arguments: a buffer that is laid out already. */
static size_t find_buffer(void *const *extra, const char **buffer) {
    size_t size = 0;
    *buffer = NULL;
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            *buffer = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1])
            size = *(const size_t *)extra[1];
        else
            return 0;
    }
    return !*buffer ? 0 : size < MAX_ARGUMENT_BYTES ? size : MAX_ARGUMENT_BYTES;
}

size_t launch_pack_arguments(const struct launch *launch, const struct parameter_layout *layout,
                             char bytes[MAX_ARGUMENT_BYTES]) {
    if (!launch->parameters) {
        const char *buffer;
        size_t size = find_buffer(launch->extra, &buffer);
        return size ? (memcpy(bytes, buffer, size), size) : 0;
    }
    if (!layout)
        return 0;
    memset(bytes, 0, layout->size);
    for (unsigned i = 0; i < layout->count; i++)
        if (launch->parameters[i])
            memcpy(bytes + layout->parameters[i].offset, launch->parameters[i],
                   layout->parameters[i].size);
    return layout->size;
}

bool launch_describe_kernel(struct launches *launches, uintptr_t function, const char **name,
                            const struct parameter_layout **layout) {
    lock();
    const struct resource *resource = resource_find(&model, function);
    bool is_function = resource && resource->kind == HANDLE_FUNCTION;
    bool dead = resource && resource->dead;
    bool lasts = resource && !resource->unseen;
    track_kernel_launched(&model, function);
    unlock();
    union layout_room room;
    const char *found = dead ? NULL : query_kernel_name(function, is_function);
    if (found && !resource)
        wrap_unseen_function(function);
    size_t size = layout && found ? query_parameter_layout(function, is_function, &room) : 0;
    static const struct parameter_layout unknown;
    lock();
    *name = found ? launches_keep(launches, found, strlen(found) + 1) : NULL;
    if (layout && (!size || !(*layout = launches_keep(launches, &room, size))))
        *layout = &unknown;
    unlock();
    return lasts;
}

/* Memory that we do not follow, such as a pool's, may have taken a dead allocation's place. */
static __attribute__((noinline)) void examine(struct thread *thread, struct launch_record *record,
                                              uintptr_t pointer) {
    struct guard guard;
    if (!guard_begin_locked(&guard))
        return;
    bool dead = resource_find_dead_memory(&model, pointer);
    unlock();
    dead = dead && !query_pointer_is_live(pointer);
    lock();
    *(dead ? &record->dead_pointer : &record->live_pointer) = pointer;
    const struct resource *lost = dead ? resource_find_dead_memory(&model, pointer) : NULL;
    if (lost) {
        record->dead_pointer_at = thread->launches->order + 1;
        struct event launch = launch_event(&model, thread, record);
        launch.label = RELAXED_LOAD(thread->label);
        track_lost_memory_used(&model, lost, &launch);
    }
    guard_end_locked(&guard);
}

static void look_in(struct launch_record *record, const char *bytes, size_t size) {
    for (size_t at = 0; bytes && at + sizeof(uintptr_t) <= size; at += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, bytes + at, sizeof word);
        if (resource_memory_maybe_dead(&model, word) && word != record->live_pointer)
            examine(local.self, record, word);
    }
}

void launch_look_for_dead_pointer(struct launches *launches, struct launch_record *record,
                                  const struct launch *launch) {
    struct guard guard;
    if (!launch->parameters) {
        const char *buffer;
        size_t size = find_buffer(launch->extra, &buffer);
        look_in(record, buffer, size);
        return;
    }
    const struct parameter_layout *layout = record->layout;
    if (!layout && guard_begin(&guard)) {
        const char *name;
        if (launch_describe_kernel(launches, launch->function, &name, &layout))
            record->layout = layout;
        guard_end(&guard);
    }
    for (unsigned i = 0; layout && i < layout->count; i++)
        look_in(record, launch->parameters[i], layout->parameters[i].size);
}
