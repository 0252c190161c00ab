/* What the model keeps of the references to a primary context.
 *
 *     device ──► holder (a library) ──► taker (one of its stacks) ──► reference (on one thread)
 */
#pragma once

#include "lib/model/busy.h"

/* The owners of what ended threads have left. No serial gets this far, and JSON holds them. */
#define OWNER_ONE_EACH (UINT64_C(1) << 52)
#define OWNER_SEVERAL_EACH (OWNER_ONE_EACH + 1)

enum {
    MAX_RIVALS = 4
};

/* The references that one stack took on one thread, or on threads that have ended. */
struct reference {
    UT_hash_handle hh;
    struct reference_key {
        struct taker *taker;
        uint64_t owner; /* the thread's serial, or a mark for ended threads */
    } key;
    struct reference *prev, *next;                     /* of its taker, newest first */
    struct reference *prev_of_thread, *next_of_thread; /* while `thread` lives */
    struct thread *thread;
    uint64_t id;
    const struct library *holder;
    struct event taken; /* the oldest of them */
    uint64_t count, logged_count;
};

/* Releases that were put down to other stacks, and may have been of this one's references. What it
 * seems to keep may then be theirs. */
struct doubt {
    struct rival {
        const struct taker *taker;
        struct event taken;
        uint64_t releases;
    } rivals[MAX_RIVALS];
    unsigned rival_count;
    uint64_t of_others; /* releases whose takers found no room */
    uint64_t logged;    /* a hash of what the log says */
};

struct taker {
    UT_hash_handle hh;
    uint64_t key;
    struct taker *prev, *next; /* of its holder, newest first, while it has references */
    struct primary_holder *holder;
    int device;
    uint32_t stack;
    struct reference *references;
    uint64_t count, logged_count;
    uint32_t released_by; /* the stack of the latest release that was plainly its own */
    bool paired;          /* and has been so twice */
    struct pace pace;
    struct doubt doubt;
};

struct primary_holder {
    struct primary_holder *next;
    struct taker *takers;
    struct reference settled; /* all that it took before the last reset or end: no leaks */
};

static inline const struct library *primary_refs_holder(const struct model *model,
                                                        const struct event *event) {
    const struct stack *stack = model_stack(model, event);
    return stack ? stack->holder : NULL;
}

/* Whether it stands for many threads that each kept just one. */
static inline bool reference_is_one_each(const struct reference *reference) {
    return reference->key.owner == OWNER_ONE_EACH;
}

/* How many of a taker's references may be another's. */
static inline uint64_t taker_doubtful(const struct taker *taker) {
    uint64_t releases = taker->doubt.of_others;
    for (unsigned i = 0; i < taker->doubt.rival_count; i++)
        releases += taker->doubt.rivals[i].releases;
    return releases < taker->count ? releases : taker->count;
}
