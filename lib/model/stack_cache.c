#include "lib/model/stack_cache.h"

enum {
    CACHE_LINE = 64,
    LINES_FETCHED = 6, /* a chain of the default depth, and the start of its first stack */
    FIRST_SLOTS = 64,
    FIRST_BLOCK = 4096,
    LARGEST_BLOCK = 256 << 10,
    GENERATION_BYTES = 16 << 20 /* some 15,000 stacks of a Python framework */
};

struct stack_cache_block {
    struct stack_cache_block *next;
    size_t size, used;
};

/* Where a walk along the chains ended. */
struct walk {
    struct chain *chain; /* the last one tried */
    unsigned link;       /* the first of its links that was not in place, or its count */
    uint64_t found;      /* what lay there */
};

/* An address of 0 stands for any: a frame of another size has moved the link. */
static uint64_t branch_key(const struct chain *chain, unsigned link, uint64_t address) {
    return stack_cache_key((uintptr_t)&chain->links[link], address);
}

static uint64_t first_key(const struct stack_cache *cache, uintptr_t address,
                          const uintptr_t *position) {
    return hash_mix(hash_mix(cache->stack_key, address), (uintptr_t)position);
}

#define READS_THE_STACK __attribute__((no_sanitize("address", "thread")))

/* Checks from `link` on. `at` is where the link before it lies. */
READS_THE_STACK __attribute__((always_inline)) static inline struct walk
follow(struct chain *chain, unsigned link, const uintptr_t *at) {
    const uint64_t *next = chain->links + link, *end = chain->links + chain->count;
#pragma GCC unroll 4
    for (; next != end; next++) {
        at += *next >> LINK_ADDRESS_BITS;
        if (link_address(*at ^ *next))
            return (struct walk){chain, (unsigned)(next - chain->links), link_address(*at)};
    }
    return (struct walk){chain, chain->count, 0};
}

static bool is_whole(struct walk ended) {
    return ended.chain && ended.link == ended.chain->count;
}

READS_THE_STACK static struct walk walk(const struct stack_cache *cache, uint64_t key,
                                        const uintptr_t *position) {
    struct walk ended = {0};
    for (struct chain *chain = stack_cache_slot(cache, key)->value; chain;) {
        ended = follow(chain, chain->shared, position - 1 + chain->shared_words);
        if (is_whole(ended))
            break;
        chain = stack_cache_slot(cache, branch_key(chain, ended.link, ended.found))->value;
        if (!chain)
            chain = stack_cache_slot(cache, branch_key(ended.chain, ended.link, 0))->value;
    }
    return ended;
}

READS_THE_STACK struct chain *stack_cache_find_chain(struct stack_cache *cache, uintptr_t address,
                                                     const uintptr_t *position) {
    uint64_t key = first_key(cache, address, position);
    struct chain *last = cache->last, *chain = last ? last->next : NULL;
    if (!LIKELY(chain && chain->key == key && is_whole(follow(chain, 0, position - 1)))) {
        struct walk ended = cache->slots ? walk(cache, key, position) : (struct walk){0};
        if (!is_whole(ended))
            return NULL;
        chain = ended.chain;
        if (last)
            last->next = chain;
    }
    if (chain != last)
        for (unsigned line = 0; line < LINES_FETCHED; line++)
            __builtin_prefetch((const void *)((uintptr_t)chain->next + (size_t)line * CACHE_LINE));
    return cache->last = chain;
}

static void drop_table(struct stack_cache *cache) {
    memory_put(cache->slots, (cache->mask + 1) * sizeof *cache->slots);
    cache->slots = NULL;
    cache->last = NULL;
    cache->mask = cache->used = 0;
}

void stack_cache_forget(struct stack_cache *cache, uint64_t unloads) {
    drop_table(cache);
    cache->unloads = unloads;
}

static void start_generation(struct stack_cache *cache) {
    struct stack_cache_block *block, *next;
    LL_FOREACH_SAFE (cache->old, block, next)
        memory_put(block, block->size);
    cache->old = cache->young;
    cache->young = NULL;
    cache->young_bytes = 0;
    cache->oldest_serial = cache->first_young_serial;
    cache->first_young_serial = cache->last_serial + 1;
    drop_table(cache);
}

static void *allocate(struct stack_cache *cache, size_t size) {
    struct stack_cache_block *block = cache->young;
    if (!block || block->size - block->used < size) {
        size_t room = cache->young_bytes < LARGEST_BLOCK ? cache->young_bytes : LARGEST_BLOCK;
        room += FIRST_BLOCK + size;
        if (!(block = memory_get(room)))
            return NULL;
        *block = (struct stack_cache_block){cache->young, room, sizeof *block};
        cache->young = block;
        cache->young_bytes += room;
    }
    block->used += size;
    return (char *)block + block->used - size;
}

static void store(struct stack_cache *cache, uint64_t key, void *value) {
    struct stack_cache_slot *slot = stack_cache_slot(cache, key);
    cache->used += !slot->value;
    *slot = (struct stack_cache_slot){key, value};
}

/* For the two slots that one stack may take. */
static bool make_room(struct stack_cache *cache) {
    if (cache->slots && cache->used + 2 <= cache->mask / 2)
        return true;
    uint32_t slots = cache->slots ? 2 * (cache->mask + 1) : FIRST_SLOTS;
    struct stack_cache before = *cache;
    if (!(cache->slots = memory_get(slots * sizeof *cache->slots))) {
        cache->slots = before.slots;
        return false;
    }
    cache->mask = slots - 1;
    cache->used = 0;
    for (uint32_t i = 0; before.slots && i <= before.mask; i++)
        if (before.slots[i].value)
            store(cache, before.slots[i].key, before.slots[i].value);
    drop_table(&before);
    return true;
}

/* Hangs it where the walk ended. */
static void attach(struct stack_cache *cache, struct chain *chain, struct walk ended) {
    const struct chain *parent = ended.chain;
    unsigned shared = 0;
    while (shared < ended.link && shared < chain->count &&
           chain->links[shared] == parent->links[shared])
        shared++;
    bool same_place =
        shared == ended.link && shared < chain->count &&
        chain->links[shared] >> LINK_ADDRESS_BITS == parent->links[shared] >> LINK_ADDRESS_BITS;
    chain->shared = (uint16_t)(shared + same_place);
    for (unsigned i = 0; i < chain->shared; i++)
        chain->shared_words += (uint32_t)(chain->links[i] >> LINK_ADDRESS_BITS);
    store(cache, branch_key(parent, ended.link, same_place ? ended.found : 0), chain);
}

static struct chain *chain_of(struct stack_cache *cache, const struct unwound *unwound) {
    uint64_t key = first_key(cache, unwound->address, unwound->position);
    struct walk ended = walk(cache, key, unwound->position);
    if (is_whole(ended))
        return ended.chain;
    size_t size = unwound->link_count * sizeof *unwound->links;
    struct chain *chain = allocate(cache, sizeof *chain + size);
    if (!chain)
        return NULL;
    chain->key = key;
    chain->count = (uint16_t)unwound->link_count;
    memcpy(chain->links, unwound->links, size);
    if (ended.chain)
        attach(cache, chain, ended);
    else
        store(cache, key, chain);
    return chain;
}

static struct known_stack *new_stack(struct stack_cache *cache, const struct unwound *unwound) {
    size_t size = unwound->frame_count * sizeof *unwound->frames;
    struct known_stack *known = allocate(cache, sizeof *known + size);
    if (!known)
        return NULL;
    known->serial = ++cache->last_serial;
    known->count = (uint16_t)unwound->frame_count;
    known->exiting = unwound->exiting;
    memcpy(known->frames, unwound->frames, size);
    for (unsigned i = 0; i < known->count; i++)
        known->has_python |= known->frames[i]->function != NULL;
    return known;
}

static bool is_same(const struct known_stack *known, const struct unwound *unwound) {
    return known && known->count == unwound->frame_count &&
           !memcmp(known->frames, unwound->frames, known->count * sizeof *known->frames);
}

struct known_stack *stack_cache_add(struct stack_cache *cache, const struct unwound *unwound) {
    if (cache->young_bytes >= GENERATION_BYTES)
        start_generation(cache);
    struct chain *chain = make_room(cache) ? chain_of(cache, unwound) : NULL;
    if (!chain)
        return NULL;
    chain->python |= unwound->python;
    chain->partial |= unwound->partial;
    uint64_t variant = stack_variant(chain->partial, unwound->python_position, unwound->tag);
    struct known_stack *before = stack_cache_find(cache, chain, variant);
    struct known_stack *known = is_same(before, unwound) ? before : new_stack(cache, unwound);
    if (!known)
        return NULL;
    known->variant = variant;
    known->partial = chain->partial;
    known->unwinds = (uint16_t)(before ? before->unwinds + (before->unwinds < UINT16_MAX) : 1);
    if (chain->python || chain->partial)
        store(cache, stack_cache_key((uintptr_t)chain, variant), known);
    return chain->stack = known;
}

stack_entry known_stack_entry(struct stacks *stacks, struct known_stack *known, bool may_shorten) {
    if (known->entry)
        return known->entry;
    struct stack *stack =
        (may_shorten ? stacks_add_sparingly : stacks_add)(stacks, known->frames, known->count);
    if (stack)
        stack->exiting |= known->exiting;
    /* Without a number it is tried again only if it was wanted whole. */
    if (stack || may_shorten)
        known->entry = entry_from(0, stack);
    return entry_from(0, stack);
}
