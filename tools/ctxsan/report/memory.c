#include "tools/ctxsan/report/memory.h"

struct memory_records *memory_records_of(struct process *process) {
    if (!process->memory)
        process->memory = pool_alloc(sizeof *process->memory);
    return process->memory;
}

struct memory_place *memory_place_add(struct process *process, unsigned index) {
    struct memory_place *place = pool_alloc(sizeof *place);
    *place = (struct memory_place){.index = index,
                                   .peak_time = UNKNOWN,
                                   .real = UNKNOWN,
                                   .gpu_used = UNKNOWN,
                                   .gpu_total = UNKNOWN};
    struct memory_records *memory = memory_records_of(process);
    ARRAY_ADD(memory->places, place);
    return place;
}

int64_t memory_amount(int64_t bytes) {
    const int64_t most = INT64_C(1) << 56;
    return bytes < 0 ? 0 : bytes < most ? bytes : most;
}

struct memory_place *memory_place_at(const struct process *process, unsigned index) {
    for (size_t i = 0; process->memory && i < process->memory->places.count; i++)
        if (process->memory->places.items[i]->index == index)
            return process->memory->places.items[i];
    return NULL;
}

const char *memory_place_name(const struct memory_place *place) {
    return place->index == PLACE_PINNED    ? "pinned host memory"
           : place->index == PLACE_MANAGED ? "managed memory"
                                           : pool_format("GPU %u", place->index);
}

/* Sums of hostile numbers stop at the largest one. */
static int64_t plus(int64_t a, int64_t b) {
    return a < 0 || b < 0 ? UNKNOWN : a > INT64_MAX - b ? INT64_MAX : a + b;
}

int64_t memory_of_context(const struct process *process, int64_t id) {
    const struct memory_records *memory = process->memory;
    if (!memory || memory->partial || (!memory->places.count && memory->sight == SIGHT_NONE))
        return UNKNOWN;
    int64_t bytes = 0;
    for (size_t i = 0; i < memory->places.count; i++) {
        const struct memory_place *place = memory->places.items[i];
        for (size_t j = 0; place->index < MAX_DEVICES && j < place->holders.count; j++)
            if (place->holders.items[j].context == id)
                bytes = plus(bytes, place->holders.items[j].bytes);
    }
    return bytes;
}

static int by_size(const void *left, const void *right) {
    const struct memory_holder *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(b->at_peak, a->at_peak);
}

struct memory_holders memory_sums(struct report *report, const struct memory_place *place,
                                  enum memory_sum by) {
    struct memory_holders sorted = {0}, sums = {0};
    for (size_t i = 0; i < place->holders.count; i++)
        ARRAY_ADD(sorted, place->holders.items[i]);
    ARRAY_SORT(sorted, by_size);
    struct map numbers = {0};
    for (size_t i = 0; i < sorted.count; i++) {
        const struct memory_holder *holder = &sorted.items[i];
        uint64_t key[] = {(uintptr_t)holder->library, 0, 0, 0};
        if (by == SUM_BY_LINE) {
            const struct frame *frame = event_stack(report, &holder->event)->user_frame;
            key[1] = (uintptr_t)holder->kind + holder->event.reused;
            key[2] = frame && frame->line ? hash_text(HASH_START, frame->file) : (uintptr_t)frame;
            key[3] = frame ? (uint64_t)frame->line : 0;
        }
        void **number = map_slot(&numbers, key, sizeof key);
        if (!*number) {
            ARRAY_ADD(sums, *holder);
            *number = (void *)(uintptr_t)sums.count;
            continue;
        }
        struct memory_holder *sum = &sums.items[(uintptr_t)*number - 1];
        sum->bytes = plus(sum->bytes, holder->bytes);
        sum->count = plus(sum->count, holder->count);
        sum->at_peak = plus(sum->at_peak, holder->at_peak);
        sum->context = sum->context == holder->context ? sum->context : UNKNOWN;
    }
    ARRAY_SORT(sums, by_size);
    return sums;
}
