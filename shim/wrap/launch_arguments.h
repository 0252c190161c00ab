/* What a launch's arguments say: which kernel, in what shape, and with what. */
#pragma once

#include "lib/model/launches.h"
#include "shim/driver/entries.h"

#include <cuda.h>

static inline void launch_set_dimensions(struct launch *launch, const unsigned grid[3],
                                         const unsigned block[3]) {
    for (unsigned i = 0; i < 3; i++)
        launch->dimensions[i] = (uint64_t)grid[i] << 32 | block[i];
}

#define LAUNCH_SET_DIMENSIONS(launch, from)                                                   \
    launch_set_dimensions(launch,                                                             \
                          (unsigned[]){(from)->gridDimX, (from)->gridDimY, (from)->gridDimZ}, \
                          (unsigned[]){(from)->blockDimX, (from)->blockDimY, (from)->blockDimZ})

/* For every launch and copy but cuLaunchCooperativeKernelMultiDevice. It fills `launch` in place:
 * a copy would read it in wider words than it was written, and wait for every earlier store. */
static inline void launch_of_call(struct launch *launch, enum entry entry,
                                  const uintptr_t *arguments) {
    *launch = (struct launch){.function = arguments[0], .is_kernel = true};
    switch (entry) {
    case ENTRY_cuLaunchKernel:
    case ENTRY_cuLaunchKernel_ptsz:
        launch->extra = (void **)arguments[10];
        /* fall through */
    case ENTRY_cuLaunchCooperativeKernel:
    case ENTRY_cuLaunchCooperativeKernel_ptsz:
        for (unsigned i = 0; i < 3; i++)
            launch->dimensions[i] = arguments[1 + i] << 32 | (uint32_t)arguments[4 + i];
        launch->parameters = (void **)arguments[9];
        break;
    case ENTRY_cuLaunchKernelEx:
    case ENTRY_cuLaunchKernelEx_ptsz:
        launch->function = arguments[1];
        launch->parameters = (void **)arguments[2];
        launch->extra = (void **)arguments[3];
        if (arguments[0])
            LAUNCH_SET_DIMENSIONS(launch, (const CUlaunchConfig *)arguments[0]);
        break;
    default:
        launch->is_kernel = entries[entry].roles[0].role == ROLE_FUNCTION;
        launch->is_graph = entries[entry].roles[0].role == ROLE_EXEC;
        if (!launch->is_kernel && !launch->is_graph)
            launch->function = entry;
    }
}

/* Lays them out as the kernel gets them, and returns their size. */
size_t launch_pack_arguments(const struct launch *launch, const struct parameter_layout *layout,
                             char bytes[MAX_ARGUMENT_BYTES]);

/* In the guard, without the lock. Either may be left NULL; `layout` may be NULL to skip it.
 * Returns whether the layout may be kept. A function that came unseen may also go unseen, and the
 * next at its address may have fewer parameters. */
bool launch_describe_kernel(struct launches *launches, uintptr_t function, const char **name,
                            const struct parameter_layout **layout);

/* Outside the guard: notes in the record an argument that points into memory that has ended. */
void launch_look_for_dead_pointer(struct launches *launches, struct launch_record *record,
                                  const struct launch *launch);
