/* Streams, events, modules, functions, arrays, allocations and graphs: whose they are. A resource
 * reaches the log only when a finding cites it. */
#pragma once

#include "lib/model/addresses.h"

/* Not for texture and surface objects, nor for dead allocations. */
struct resource *resource_find(const struct model *model, uintptr_t handle);

/* The record of a call's input, of that kind, or NULL. A number means the current context's object,
 * or else a dead one. */
struct resource *resource_of_input(const struct model *model, const struct stack_slot *current,
                                   const struct input *input);

/* The dead allocation that `pointer` lies in, or NULL. */
struct resource *resource_find_dead_memory(const struct model *model, uintptr_t pointer);

/* The live variable of a module or library that `pointer` lies in, or NULL. */
struct resource *resource_find_variable(const struct model *model, uintptr_t pointer);

/* The live module, graph, library or mipmapped array that it is a child of, or NULL. */
struct resource *resource_parent(const struct model *model, const struct resource *resource);

/* Whose code made a call: the origin of its stack's library. */
enum origin event_origin(const struct model *model, const struct event *event);

/* `*added` is NULL for something that has no owner. False without memory. Writes no record. */
bool resource_add(struct model *model, const struct stack_slot *current, enum handle_kind kind,
                  uintptr_t handle, const struct inputs *inputs, const struct event *made,
                  struct resource **added);
void resource_set_size(struct model *model, struct resource *resource, size_t size);

/* Whether a getter has handed out what is on record, and not something new at its address: the
 * driver may have freed that in a call which has yet to return to another thread. */
bool resource_is_known(struct model *model, const struct stack_slot *current, enum handle_kind kind,
                       uintptr_t handle, const struct inputs *inputs);

/* Records leave the table before the driver frees their handles, as another thread may be given the
 * addresses at once. They wait here, with their children, in case the driver refuses. */
struct freed {
    struct resource *records;
    uintptr_t parent; /* what they were children of, or 0 */
};

struct freed resource_free(struct model *model, struct resource *resource); /* which may be NULL */
struct freed resources_unload_library(struct model *model, uintptr_t library);
void resources_finish_free(struct model *model, struct freed freed, bool refused);

/* The driver has freed a dead handle, or handed out its address for what no context owns. */
void resource_revive(struct model *model, uintptr_t handle);

/* The same for memory. With a size of 0, for all of the allocation that `start` lies in. */
void resources_revive_memory(struct model *model, uintptr_t start, size_t size);

void resource_forget(struct model *model, struct resource *resource);
void resources_end_context(struct model *model, struct context *context);
void resources_forget_context(struct model *model, struct context *context);

/* Lock-free. False for nearly every pointer that is in no dead allocation. */
static inline bool resource_memory_maybe_dead(struct model *model, uintptr_t pointer) {
    return addresses_may_be_dead(model, pointer, 1);
}

static inline bool resource_is_memory(const struct resource *resource) {
    return resource->kind == HANDLE_MEMORY || resource->kind == HANDLE_PINNED;
}
