/* Creating and destroying created and green contexts, and the checks on that. */
#pragma once

#include "lib/model/model.h"

/* One driver call that makes or ends a context, as the wrapper saw it. */
struct lifecycle_call {
    struct thread *thread;
    struct event event;
    uintptr_t handle;
    int device;
    int result;
    int64_t cost;
    uint32_t context;  /* carried from the model's first look to its second */
    bool checked;      /* likewise */
    bool still_active; /* after a release, the driver says that the primary is */
};

enum destroyer {
    BY_DESTROY,
    BY_DETACH,
    BY_GREEN_DESTROY
};

void lifecycle_created(struct model *model, const struct lifecycle_call *call,
                       const struct identity *identity);
void lifecycle_green_created(struct model *model, const struct lifecycle_call *call,
                             const struct identity *identity);
void lifecycle_attached(struct model *model, uintptr_t handle);

void lifecycle_before_conversion(struct model *model, const struct lifecycle_call *call);

/* Returns the context's ID if this was its first conversion, and 0 otherwise. */
uint32_t lifecycle_green_converted(struct model *model, uintptr_t green, uintptr_t handle);

void lifecycle_before_destroy(struct model *model, struct lifecycle_call *call, enum destroyer by);
void lifecycle_after_destroy(struct model *model, const struct lifecycle_call *call,
                             enum destroyer by);
