#include "lib/model/recent_frees.h"

enum {
    MAX_RECENT_FREES = 512
};

struct recent_frees {
    unsigned count;
    struct recent_free ring[MAX_RECENT_FREES];
};

void recent_frees_add(struct launches *launches, uintptr_t address, size_t size,
                      const struct event *event) {
    if (launches->frees || (launches->frees = memory_get(sizeof *launches->frees)))
        launches->frees->ring[launches->frees->count++ % MAX_RECENT_FREES] =
            (struct recent_free){address, size, 0, *event};
}

void recent_frees_reuse(struct launches *launches, uintptr_t address, size_t size) {
    for (unsigned i = 0; launches->frees && i < MAX_RECENT_FREES; i++) {
        struct recent_free *freed = &launches->frees->ring[i];
        if (!freed->reused_at && freed->address < address + size &&
            address < freed->address + freed->size)
            freed->reused_at = progress_tick(&launches->progress);
    }
}

const struct recent_free *recent_frees_find(const struct launches *launches, uintptr_t pointer,
                                            uint64_t stamp) {
    for (unsigned back = 1; launches->frees && back <= MAX_RECENT_FREES; back++) {
        const struct recent_free *freed =
            &launches->frees->ring[(launches->frees->count - back) % MAX_RECENT_FREES];
        if (pointer - freed->address < freed->size)
            return !freed->reused_at || freed->reused_at > stamp ? freed : NULL;
    }
    return NULL;
}
