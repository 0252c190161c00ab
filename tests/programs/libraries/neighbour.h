/* A second library in the process. Its driver calls count as its own, not the program's. */
#pragma once

#include "tests/programs/common/cuda13.h"

void neighbour_create(CUcontext *context);
void neighbour_retain(void);
CUresult neighbour_release(void);
CUstream neighbour_stream(void);
CUstream neighbour_green_stream(CUgreenCtx green);
CUdeviceptr neighbour_allocate(size_t bytes);
CUdeviceptr neighbour_allocate_from_pool(size_t bytes);
void neighbour_upload(CUdeviceptr to, unsigned value);
CUresult neighbour_launch(CUfunction kernel, unsigned long long value);

/* Works under the primary, then "restores" the caller's context by its device number. */
void neighbour_borrow_device(void);
/* Works under the primary, then restores the caller's context itself. */
void neighbour_borrow_politely(void);
/* The same under a given context: by push and pop, and by two sets around a call of `function`. */
void neighbour_work_under(CUcontext context);
void neighbour_call_back_under(CUcontext context, void (*function)(void));

/* One handle with a stream on each of two devices. */
void neighbour_open_handle(void);
CUresult neighbour_use_handle(CUdevice device);

/* Makes a context and takes two references, all of which its destructor gives back. */
void neighbour_hold_until_unload(void);
