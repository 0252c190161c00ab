/* Who holds a GPU's primary context.
 *
 *     device ──► holder (a library) ──► taker (one of its stacks) ──► reference (on one thread)
 *
 * The driver keeps one count, and a release does not say which retain it undoes. It is matched with
 * a retain of its own library: of its own thread if there is one, then the one whose stack is most
 * like its own, then the newest. The takers that it might have undone instead remember that. */
#pragma once

#include "lib/model/busy.h"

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

const struct library *primary_refs_holder(const struct model *model, const struct event *event);
void primary_refs_take(struct model *model, struct thread *thread, int ordinal,
                       const struct event *event);

/* One of the references of this library, or of any other. NULL if there is none. */
const struct reference *primary_refs_find_own(const struct device *device,
                                              const struct library *holder);
const struct reference *primary_refs_find_other(const struct device *device,
                                                const struct library *holder);

/* Logs a release, which takes a reference from its library if that has one. */
void primary_refs_give_back(struct model *model, struct thread *thread, int ordinal,
                            const struct event *event, bool refused);

/* At a reset or end: references may still be given back, but are no longer leaks. Returns whether
 * the log has any of them. */
bool primary_refs_settle(struct model *model, struct device *device);

/* For a reset that drops a reference, once they are settled. False if the library has none. */
bool primary_refs_drop(struct device *device, const struct library *holder);

void primary_refs_end_thread(struct model *model, struct thread *thread);
void primary_refs_catch_up(struct model *model);

/* Whether it stands for many threads that each kept just one. */
bool reference_is_one_each(const struct reference *reference);

/* How many of a taker's references may be another's. */
uint64_t taker_doubtful(const struct taker *taker);
