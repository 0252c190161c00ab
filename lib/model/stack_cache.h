/* One thread's cache of whole stacks. A stack is given out only after every one of its return
 * addresses has been found in its place again, which takes about a nanosecond each.
 *
 *   (return address, stack position) ─► chain ── all in place ──► known stack
 *                                        │          │ under Python, one for each position
 *                                        │ link i holds another address
 *                                        ▼
 *                                       chain, checked on from link i + 1
 *
 * Links are read innermost first, so each lies in a frame that the ones before have shown to be
 * there. Programs repeat themselves, so each chain remembers the next one, which is fetched ahead
 * and tried first: between two calls a framework pushes all of this out of the processor's cache.
 * The cache stays with a record that is reused, but a chain serves only a thread whose stack ends
 * where its finder's did: above a frame of variable size, its links may lie past another's end. */
#pragma once

#include "lib/model/stack_entry.h"

#include <stdatomic.h>

enum {
    LINK_ADDRESS_BITS = 48,
    MAX_LINK_WORDS = (1 << (64 - LINK_ADDRESS_BITS)) - 1
};

/* Most stacks of launches are never cited, so one gets a number only when somebody needs it. */
struct known_stack {
    uint64_t serial;           /* no other of its cache has it */
    uint64_t variant;          /* that it was found under */
    _Atomic stack_entry entry; /* 0 until it has a number */
    uint16_t count, unwinds;
    uint16_t launch; /* a hint for the launch history: the record that it had last */
    bool exiting, has_python;
    bool partial; /* its chain covers only the inner frames */
    const struct frame *frames[];
};

struct chain {
    uint64_t key;              /* of its return address and position */
    struct chain *next;        /* that was found after it, last time */
    struct known_stack *stack; /* its only one, or else the latest */
    uint32_t shared_words;     /* where link `shared` - 1 lies */
    uint16_t count, shared;    /* the first `shared` links are checked on the way here */
    bool python, partial;
    uint64_t links[]; /* words from the link before, above a return address */
};

struct stack_cache {
    struct stack_cache_slot {
        uint64_t key;
        void *value;
    } * slots;
    uint32_t mask, used;
    struct chain *last;
    uint64_t stack_key; /* of where its thread's stack ends */
    uint64_t unloads;   /* the state of the loader that it fits */
    uint64_t last_serial;
    /* Memory comes in two generations, of which the older is only kept for the launch history. */
    struct stack_cache_block *young, *old;
    uint64_t oldest_serial, first_young_serial;
    size_t young_bytes;
};

static inline stack_entry known_stack_number(const struct known_stack *known) {
    return atomic_load_explicit(&known->entry, memory_order_relaxed);
}

static inline uint64_t link_address(uint64_t word) {
    return word & ((1ULL << LINK_ADDRESS_BITS) - 1);
}

static inline struct stack_cache_slot *stack_cache_slot(const struct stack_cache *cache,
                                                        uint64_t key) {
    for (size_t index = key >> 32;; index++) {
        struct stack_cache_slot *slot = &cache->slots[index & cache->mask];
        if (slot->key == key || !slot->value)
            return slot;
    }
}

static inline uint64_t stack_cache_key(uint64_t one, uint64_t other) {
    return hash_mix(hash_mix(0, one), other);
}

/* These two are lock-free, for the cache's own thread. `position` is the stack's at the call. */
struct chain *stack_cache_find_chain(struct stack_cache *cache, uintptr_t address,
                                     const uintptr_t *position);

/* `variant` tells apart the stacks of a chain that does not settle them. */
static inline struct known_stack *stack_cache_find(const struct stack_cache *cache,
                                                   struct chain *chain, uint64_t variant) {
    struct known_stack *known = chain->stack;
    if ((!chain->python && !chain->partial) || (known && known->variant == variant))
        return known;
    known = stack_cache_slot(cache, stack_cache_key((uintptr_t)chain, variant))->value;
    return known ? chain->stack = known : NULL;
}

/* The rest need the model's lock. */

/* What one unwinding found. */
struct unwound {
    uintptr_t address;
    const uintptr_t *position;
    const uint64_t *links;
    const struct frame *const *frames;
    unsigned link_count, frame_count;
    uint64_t python_position, tag;
    bool python, partial, exiting;
};

static inline uint64_t stack_variant(bool partial, uint64_t python_position, uint64_t tag) {
    return partial ? hash_mix(python_position, tag) : python_position;
}

/* NULL without memory. It must be called from within the call that was unwound. */
struct known_stack *stack_cache_add(struct stack_cache *cache, const struct unwound *unwound);

/* Forgets what it knows, for code has gone. Stacks that it gave out stay readable. */
void stack_cache_forget(struct stack_cache *cache, uint64_t unloads);

static inline bool stack_cache_still_has(const struct stack_cache *cache, uint64_t serial) {
    return serial >= cache->oldest_serial;
}

/* Gives it a number, if there is room. `may_shorten` is as for stacks_add_sparingly. */
stack_entry known_stack_entry(struct stacks *stacks, struct known_stack *known, bool may_shorten);
