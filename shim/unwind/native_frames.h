/* The calling thread's return addresses, and where on its stack each one lies. */
#pragma once

#include "shim/host/guard.h"

struct native_frames {
    void *addresses[MAX_STACK_DEPTH];
    uint64_t links[MAX_STACK_DEPTH]; /* as in a chain of the stack cache: for addresses[1] on */
    unsigned count, link_count;
    uintptr_t outermost_frame_pointer;
};

/* Loads the unwinder, the first time. That takes the loader's lock. */
void native_frames_prepare(void);

/* From `caller` outward; if that is zero, from the first frame outside the shim. */
void native_frames_read(struct native_frames *frames, struct caller caller, unsigned most);
