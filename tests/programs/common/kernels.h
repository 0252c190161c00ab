/* Kernels that do something, and the steps of the programs that use them. Each kernel takes one
 * 64-bit argument. The stand-in driver knows them by name (tools/sim/behaviours.c), so a program
 * faults, waits and computes there as it does on a GPU. */
#pragma once

#include "tests/programs/common/steps.h"

#include <stdbool.h>

#define MIB (1ull << 20)

extern const char KERNELS[];
extern CUfunction store, store4, store_gain, look_up, need_flag, busy, mark_sm;
extern CUlibrary kernel_library;
extern CUstream side; /* non-blocking, where `stream` is blocking */
extern CUdeviceptr buffer, workspace;
extern CUgraph graph;
extern unsigned word;

void bind_primary(CUdevice device);
void load_kernels(void);
/* GPU 0's primary context, the kernels, both streams, the event and a zeroed buffer. */
void open_gpu(void);
/* The current context's function of a kernel in `kernel_library`, which is loaded once. */
CUfunction library_function(const char *name);

CUresult launch_with(CUfunction kernel, CUstream on, unsigned long long value);
/* For 100 ms, so that all that follows is queued before anything faults. */
void hold_back(CUstream on);
/* Good launches on `stream`. */
void run_layers(int count);
/* Launches `graph` and waits for it. */
void replay(void);
/* Allocates and fills `workspace`. */
void make_frame(unsigned char value);

/* The driver's own function, which the shim does not see called. */
void *past_the_shim(const char *name);

/* On a new thread, with the primary context current. */
void on_another_thread(void (*step)(void));
