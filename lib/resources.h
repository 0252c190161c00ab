/* Streams, events, modules, functions, allocations and graphs: whose they are. A resource reaches
 * the log only when a finding cites it. */
#pragma once

#include "lib/model.h"

struct resource *resource_find(const struct model *model, uintptr_t handle);

/* The dead allocation that `pointer` lies in, or NULL. */
struct resource *resource_find_dead_memory(const struct model *model, uintptr_t pointer);

/* `*added` is NULL for something that has no owner. False without memory. Writes no record. */
bool resource_add(struct model *model, const struct level *current, enum handle_kind kind,
                  uintptr_t handle, const struct inputs *inputs, const struct event *made,
                  struct resource **added);

/* Before the driver frees the handle, as another thread may be given its address at once. */
void resource_free(struct model *model, enum handle_kind kind, uintptr_t handle);

/* The driver has handed out this address anew, for something that no context owns. */
void resource_revive(struct model *model, uintptr_t handle);

/* A CUlibrary has no context, but the modules and functions got from it do. Which library they are
 * from is not known, so an unload forgets them all, until they are got again. */
void resource_mark_from_library(struct model *model, struct resource *resource);
void resources_unload_library(struct model *model);

void resources_end_context(struct model *model, struct context *context);
void resources_forget_context(struct model *model, struct context *context);
