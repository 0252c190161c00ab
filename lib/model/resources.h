/* Streams, events, modules, functions, allocations and graphs: whose they are. A resource reaches
 * the log only when a finding cites it. */
#pragma once

#include "lib/model/model.h"

struct resource *resource_find(const struct model *model, uintptr_t handle);

/* The dead allocation that `pointer` lies in, or NULL. */
struct resource *resource_find_dead_memory(const struct model *model, uintptr_t pointer);

/* `*added` is NULL for something that has no owner. False without memory. Writes no record. */
bool resource_add(struct model *model, const struct stack_slot *current, enum handle_kind kind,
                  uintptr_t handle, const struct inputs *inputs, const struct event *made,
                  struct resource **added);

/* Records leave the table before the driver frees their handles, as another thread may be given the
 * addresses at once. They wait here, with their children, in case the driver refuses. */
struct freed {
    struct resource *records;
    uintptr_t parent; /* the module or graph that they were part of, or 0 */
};

struct freed resource_free(struct model *model, uintptr_t handle);
void resources_finish_free(struct model *model, struct freed freed, bool refused);

/* The driver has freed a dead handle, or handed out its address for what no context owns. */
void resource_revive(struct model *model, uintptr_t handle);

/* A CUlibrary has no context, but the modules and functions got from it do. Which library they are
 * from is not known, so an unload forgets them all, until they are got again. */
void resource_mark_from_library(struct model *model, struct resource *resource);
struct freed resources_unload_library(struct model *model);

void resources_end_context(struct model *model, struct context *context);
void resources_forget_context(struct model *model, struct context *context);
