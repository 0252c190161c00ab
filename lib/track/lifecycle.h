/* Initialising CUDA, and creating and destroying created and green contexts. */
#pragma once

#include "lib/model/call_record.h"

void lifecycle_before_init(struct model *model, const struct event *event);
void lifecycle_initialised(struct model *model, const struct event *event, int driver_version,
                           int device_count);

void lifecycle_before_create(struct model *model, struct lifecycle_call *call);
void lifecycle_created(struct model *model, const struct lifecycle_call *call,
                       const struct identity *identity);
void lifecycle_green_created(struct model *model, const struct lifecycle_call *call,
                             uintptr_t description, const struct identity *identity);
void lifecycle_attached(struct model *model, uintptr_t handle);

void lifecycle_before_conversion(struct model *model, const struct lifecycle_call *call);

/* Returns the context's ID if this was its first conversion, and 0 otherwise. */
uint32_t lifecycle_green_converted(struct model *model, uintptr_t green, uintptr_t handle);

void lifecycle_before_destroy(struct model *model, struct lifecycle_call *call, enum destroyer by);
void lifecycle_after_destroy(struct model *model, const struct lifecycle_call *call,
                             enum destroyer by);
