#include "lib/model/allocations.h"

#include "lib/model/pools.h"

/* The words of an entry, after its record: an allocation's holder, or else a `struct physical`. */
enum {
    SIZE = 1,
    REFERENCES = SIZE, /* of a handle */
    MOMENT
};

struct physical {
    struct holder *holder;
    int64_t size;
    uint64_t uses; /* handles and mappings */
};

static uint64_t next_moment(void) {
    uint64_t moment = RELAXED_LOAD(holdings_moment) + 1;
    RELAXED_STORE(holdings_moment, moment);
    return moment;
}

/* A holder's record is reused, but never freed. */
static bool has_no_holder(const struct word_entry *entry) {
    const struct holder *holder = entry->record;
    return !holder || !holder->key || entry->words[MOMENT] <= holder->birth;
}

static void give_back(struct holdings *holdings, const struct word_entry *entry, int64_t time) {
    struct holder *holder = entry->record;
    if (has_no_holder(entry))
        return;
    if (holder->pool)
        pool_give(holdings, holder, (int64_t)entry->words[SIZE], time);
    else
        holder_change(holdings, holder, -(int64_t)entry->words[SIZE], -1, time);
}

struct holder *allocation_add(struct model *model, uintptr_t address, const struct taking *taking) {
    struct holder *holder = holder_for(model, taking);
    if (!holder)
        return NULL;
    struct holdings *holdings = model->holdings;
    holdings->allocations.is_stale = has_no_holder;
    struct word_entry *entry = word_map_add(&holdings->allocations, address);
    if (!entry)
        return NULL;
    if (entry->record)
        give_back(holdings, entry, taking->time);
    entry->record = holder;
    entry->words[SIZE] = (uint64_t)taking->size;
    entry->words[MOMENT] = next_moment();
    if (holder->pool)
        pool_take(holdings, holder, taking->size, taking->time);
    else
        holder_change(holdings, holder, taking->size, 1, taking->time);
    return holder;
}

void allocation_adopt(struct holdings *holdings, uintptr_t address, struct holder *holder,
                      int64_t size, int64_t time) {
    struct word_entry *entry = word_map_add(&holdings->allocations, address);
    if (!entry || !has_no_holder(entry))
        return;
    entry->record = holder;
    entry->words[SIZE] = (uint64_t)size;
    entry->words[MOMENT] = holder->birth + 1;
    pool_take(holdings, holder, size, time);
}

bool allocation_remove(struct model *model, uintptr_t address, uint64_t moment, int64_t time) {
    struct holdings *holdings = model->holdings;
    struct word_entry *entry = holdings ? word_map_find(&holdings->allocations, address) : NULL;
    if (!entry || entry->words[MOMENT] > moment)
        return false;
    bool live = !has_no_holder(entry);
    give_back(holdings, entry, time);
    word_map_remove(&holdings->allocations, entry);
    return live;
}

static void stop_using(struct holdings *holdings, struct physical *physical, int64_t time) {
    if (!physical || --physical->uses)
        return;
    holder_change(holdings, physical->holder, -physical->size, -1, time);
    memory_put(physical, sizeof *physical);
}

/* Makes a handle or a mapping stand for `physical`, which may be NULL. */
static void use(struct holdings *holdings, struct word_entry *entry, struct physical *physical,
                uint64_t size, int64_t time) {
    if (physical)
        physical->uses++;
    stop_using(holdings, entry->record, time);
    entry->record = physical;
    entry->words[SIZE] = size;
    entry->words[MOMENT] = next_moment();
}

void physical_create(struct model *model, uint64_t handle, const struct taking *taking) {
    struct holder *holder = holder_for(model, taking);
    struct physical *physical = holder ? memory_get(sizeof *physical) : NULL;
    struct word_entry *entry = physical ? word_map_add(&model->holdings->handles, handle) : NULL;
    if (!entry) {
        memory_put(physical, sizeof *physical);
        return;
    }
    *physical = (struct physical){.holder = holder, .size = taking->size};
    use(model->holdings, entry, physical, 1, taking->time);
    holder_change(model->holdings, holder, taking->size, 1, taking->time);
}

/* The address may lie anywhere in the mapping. */
static struct physical *mapped_at(const struct holdings *holdings, uintptr_t address) {
    const struct word_entry *start = word_map_find(&holdings->mappings, address);
    if (start)
        return start->record;
    FOR_EACH_WORD (&holdings->mappings, entry)
        if (address - entry->key < entry->words[SIZE])
            return entry->record;
    return NULL;
}

void physical_retain(struct model *model, uint64_t handle, uintptr_t address) {
    struct holdings *holdings = model->holdings;
    struct word_entry *entry = holdings ? word_map_find(&holdings->handles, handle) : NULL;
    struct physical *physical = holdings && !entry ? mapped_at(holdings, address) : NULL;
    if (entry)
        entry->words[REFERENCES]++;
    else if (physical && (entry = word_map_add(&holdings->handles, handle)))
        use(holdings, entry, physical, 1, 0);
}

/* A process that imports its own memory may get the handle that it already has. */
void physical_import(struct model *model, uint64_t handle) {
    struct word_entry *entry =
        model->holdings ? word_map_find(&model->holdings->handles, handle) : NULL;
    if (entry)
        entry->words[REFERENCES]++;
}

void physical_release(struct model *model, uint64_t handle, uint64_t moment, int64_t time) {
    struct holdings *holdings = model->holdings;
    struct word_entry *entry = holdings ? word_map_find(&holdings->handles, handle) : NULL;
    if (!entry || entry->words[MOMENT] > moment || --entry->words[REFERENCES])
        return;
    stop_using(holdings, entry->record, time);
    word_map_remove(&holdings->handles, entry);
}

void physical_map(struct model *model, uintptr_t address, size_t size, uint64_t handle,
                  int64_t time) {
    struct holdings *holdings = holdings_of(model);
    struct word_entry *entry = holdings ? word_map_add(&holdings->mappings, address) : NULL;
    if (entry)
        use(holdings, entry, word_map_record(&holdings->handles, handle), size, time);
}

static struct word_entry *first_mapping(const struct holdings *holdings, uintptr_t start,
                                        uintptr_t end) {
    struct word_entry *first = word_map_find(&holdings->mappings, start);
    if (first)
        return first;
    FOR_EACH_WORD (&holdings->mappings, entry)
        if (entry->key > start && entry->key < end && (!first || entry->key < first->key))
            first = entry;
    return first;
}

/* One call may undo many mappings, which as a rule lie end to end. */
void physical_unmap(struct model *model, uintptr_t address, size_t size, uint64_t moment,
                    int64_t time) {
    struct holdings *holdings = model->holdings;
    uintptr_t end = address + size;
    struct word_entry *entry;
    while (holdings && address < end && (entry = first_mapping(holdings, address, end))) {
        address = entry->key + (entry->words[SIZE] ? entry->words[SIZE] : 1);
        if (entry->words[MOMENT] > moment)
            continue;
        stop_using(holdings, entry->record, time);
        word_map_remove(&holdings->mappings, entry);
    }
}
