/* What a program has set inside a context, and must set again in the next: the attributes of its
 * kernels, and the constants and globals of its libraries. A kernel or variable is known by its
 * name and library, which outlive the context. */
#pragma once

#include "lib/model/resources.h"

enum {
    SETTING_VARIABLE = -1, /* in place of a CUfunction_attribute */
    SETTING_NAME_SIZE = 96
};

struct setting {
    UT_hash_handle hh;
    struct setting *prev, *next; /* among the variables */
    uint64_t key, library;
    int attribute, value, device;
    uint32_t context; /* where it was last set; 0 for a variable that was only looked up */
    struct event set;
    char name[SETTING_NAME_SIZE]; /* of a variable */

    /* Moments, counted in kernels first launched: of the first set, and of the loss. */
    uint64_t set_at, lost_at;
    bool lost, consumed;   /* some kernel of its library first ran between those two */
    uint32_t last_context; /* the newest at the loss */
};

/* The setting of this function, kernel or variable on a device, or NULL. */
struct setting *configured_find(struct model *model, const struct resource *resource, int attribute,
                                int device);

/* The same, made if need be. NULL if the resource has no name, or without memory. */
struct setting *configured_add(struct model *model, const struct resource *resource, int attribute,
                               int device);

/* `context` is NULL for a value that no context's end takes away. */
void configured_set(struct model *model, struct setting *setting, const struct context *context,
                    const struct event *event);

/* From now on, copies to this variable are seen. */
void configured_watch(struct model *model, const struct resource *variable, const char *name);

/* Lock-free. False for most addresses that are in no watched variable. */
bool configured_may_be_watched(struct model *model, uintptr_t pointer);

void configured_launched(struct model *model, const struct resource *function);

/* A variable that was lost before `context` began and that this function may read, or NULL. */
struct setting *configured_lost_variable(struct model *model, const struct resource *function,
                                         const struct context *context);

/* Before its resources die. Notes the variables that are lost, and logs the host memory. */
void configured_end_context(struct model *model, struct context *context);
