/* What the model keeps of how GPUs were set up: flags, splits of SMs, and each thread's choice. */
#pragma once

#include "lib/log/event.h"

/* The flags that the program last gave a GPU's primary context. */
struct primary_flags {
    unsigned wanted, actual; /* the second is what the driver last said */
    struct event set, ended; /* the first end or reset since */
    bool lost;
};

/* The split that a green context's SMs come from. */
struct split {
    uint64_t id;    /* 0: none is known */
    uint64_t input; /* a hash of the resource that was split */
    struct event event;
};

enum {
    SPLIT_RING_SIZE = 256,
    MAX_CHOICES = 128
};

/* A CUdevResource. A description of some has its handle as its address, and no hash. */
struct sm_group {
    uintptr_t address;
    uint64_t hash;
};

struct split_ring {
    uint64_t added;
    struct origin_of_sms {
        struct sm_group group;
        struct split split;
    } items[SPLIT_RING_SIZE];
};

struct splits {
    uint64_t last_id;
    struct split_ring groups, descriptions;
};

/* A call that made a context current, while nothing had yet worked on GPU 0. */
struct choice {
    uintptr_t handle;
    struct event event;
    uint64_t serial; /* of its thread */
    bool on_main;    /* thread */
    bool was_empty;  /* the thread had no context */
    bool by_default; /* it had asked, found none, and retained GPU 0's primary */
    bool pushed;
    bool one_of_many; /* later choices of this handle were not kept */
};

struct device_choices {
    struct choice items[MAX_CHOICES];
    unsigned count;
    bool overflowed;
};
