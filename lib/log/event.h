/* Who made a call, and where. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    TIME_UNKNOWN = -1,
    THREAD_NAME_SIZE = 16
};

struct thread_info {
    uintptr_t pthread;
    int tid;
    char name[THREAD_NAME_SIZE];
};

struct event {
    const char *call; /* NULL: there was no such event */
    int64_t time;
    struct thread_info who;
    uint32_t stack;
    uint32_t label; /* 0: none */
    bool reused;
};
