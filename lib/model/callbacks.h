/* The host functions that the program has given to the driver, one for each function and stack.
 * The driver is given a numbered stub in the function's place (shim/wrap/callback.c). A graph may
 * call it at any time, so an entry is never reused. */
#pragma once

#include "lib/model/model.h"

enum {
    MAX_CALLBACKS = 1024
};

enum callback_kind {
    CALLBACK_HOST_FUNCTION,
    CALLBACK_OF_STREAM,
    CALLBACK_OF_NODE,
    CALLBACK_DESTRUCTOR
};

struct callback {
    UT_hash_handle hh;
    struct callback_key {
        uintptr_t function;
        uint32_t stack; /* 0 once entries are scarce */
        enum callback_kind kind;
    } key;
    struct event queued; /* most recently; its call is NULL if the key has no stack */
};

struct callbacks {
    struct callback *by_key;
    struct callback entries[MAX_CALLBACKS];
};

/* Returns its number, or UNKNOWN if there is no room. */
int callback_add(struct model *model, uintptr_t function, enum callback_kind kind,
                 const struct event *queued);

/* Lock-free, as far as its key goes. `number` is one that callback_add returned. */
static inline const struct callback *callback_at(const struct model *model, int number) {
    return &model->callbacks->entries[number];
}
