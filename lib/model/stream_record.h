/* What a thread keeps of stream captures, host functions and imported memory. */
#pragma once

#include "lib/model/word_map.h"

/* As CUstreamCaptureMode. */
enum capture_mode {
    CAPTURE_GLOBAL,
    CAPTURE_THREAD_LOCAL,
    CAPTURE_RELAXED
};

enum {
    NODE_PARAMETER_WORDS = 32 /* of a CUgraphNodeParams */
};

struct thread_streams {
    enum capture_mode capture_mode;
    struct capture *ended;           /* by a call that failed, until that is explained */
    const struct callback *callback; /* the host function that the driver is running on it */
    uintptr_t node_parameters[NODE_PARAMETER_WORDS]; /* a copy, while the driver reads it */
    struct word_map layouts; /* of the kernels that it launched while memory was imported */
    uint64_t layouts_salt;   /* changes when a kernel's handle may have been reused */
};
