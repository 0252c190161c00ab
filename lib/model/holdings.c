#include "lib/model/holdings.h"

#include "lib/log/labels.h"
#include "lib/model/shadow_stack.h"
#include "lib/model/status.h"

_Static_assert(STACK_BITS <= 20 && PLACE_COUNT <= 1 << 8 && MEMORY_KIND_COUNT <= 1 << 3,
               "a holder's key has room for these");

_Atomic uint64_t holdings_moment;

struct holdings *holdings_of(struct model *model) {
    if (!model->holdings)
        model->holdings = memory_get(sizeof *model->holdings);
    return model->holdings;
}

static uint64_t key_of(const struct taking *taking) {
    return (uint64_t)taking->owner << 32 | entry_stack(taking->bound) << 12 | taking->place << 4 |
           (taking->bound & BOUND_REUSED ? 8 : 0) | taking->kind;
}

static struct holder *blank_holder(struct model *model) {
    struct holder *holder = model->holdings->unused;
    if (holder) {
        model->holdings->unused = holder->next;
        return holder;
    }
    holder = memory_get(sizeof *holder);
    if (holder && (holder->now = status_add(model, BLOCK_HOLDER, sizeof *holder->now)))
        return holder;
    memory_put(holder, sizeof *holder);
    return NULL;
}

static void recycle(struct holdings *holdings, struct holder *holder) {
    block_begin(&holder->now->block);
    holder->now->kind = 0;
    block_end(&holder->now->block);
    LL_PREPEND(holdings->unused, holder);
}

static const char *library_of(const struct model *model, const struct taking *taking) {
    const struct stack *stack = stacks_find(model->stacks, entry_stack(taking->bound));
    if (taking->kind == MEMORY_POOL_SPARE) /* several libraries may share a pool */
        return "unused in pools";
    const char *name = stack && stack->library ? stack->library->name : "an unknown library";
    /* CuPy is two packages. */
    return !strcmp(name, "cupy") || !strcmp(name, "cupy_backends") ? "cupy" : name;
}

static void publish(struct model *model, struct holder *holder, const struct taking *taking) {
    status_add_stacks(model);
    uint32_t call = status_text(model, taking->call);
    uint32_t library = status_text(model, holder->library);
    struct status_holder *now = holder->now;
    block_begin(&now->block);
    now->bytes = now->count = now->at_peak = now->noted_peak = 0;
    now->kind = taking->kind;
    now->place = taking->place;
    now->context = taking->owner < FIRST_POOL_OWNER ? taking->owner : 0;
    now->stack = entry_stack(taking->bound);
    now->reused = !!(taking->bound & BOUND_REUSED);
    now->call = call;
    now->library = library;
    block_end(&now->block);
}

static __attribute__((noinline)) struct holder *add_holder(struct model *model,
                                                           const struct taking *taking) {
    struct holdings *holdings = model->holdings;
    struct place **place = &holdings->places[taking->place];
    if (!*place && !(*place = place_new(model, taking->place)))
        return NULL;
    struct word_entry *owner = word_map_add(&holdings->owners, taking->owner);
    struct holder *holder = owner || !taking->owner ? blank_holder(model) : NULL;
    if (!holder)
        return NULL;
    struct word_entry *entry = word_map_add(&holdings->holders, key_of(taking));
    if (!entry) {
        recycle(holdings, holder);
        return NULL;
    }
    *holder = (struct holder){.key = entry->key,
                              .birth = RELAXED_LOAD(holdings_moment),
                              .now = holder->now,
                              .place = *place,
                              .pool = taking->pool,
                              .next = owner ? owner->record : NULL,
                              .library = library_of(model, taking)};
    holder->series = place_series(model, *place, holder->library);
    publish(model, holder, taking);
    if (owner)
        owner->record = holder;
    return entry->record = holder;
}

struct holder *holder_for(struct model *model, const struct taking *taking) {
    if (!holdings_of(model) || taking->place >= PLACE_COUNT)
        return NULL;
    uint64_t key = key_of(taking);
    struct holder *holder = model->holdings->latest;
    if (!holder || holder->key != key)
        holder = word_map_record(&model->holdings->holders, key);
    if (!holder && !(holder = add_holder(model, taking)))
        return NULL;
    model->holdings->latest = holder;
    const struct thread *thread = taking->thread;
    if (thread && !holder->now->count &&
        (holder->event.who.tid != thread->who.tid ||
         holder->event.label != RELAXED_LOAD(thread->label))) {
        holder->event = thread_event_now(thread, taking->bound);
        holder->event.call = taking->call;
    }
    return holder;
}

static inline void count_change(struct holder *holder, int64_t bytes, int count) {
    struct status_holder *now = holder->now;
    int64_t peak = holder->place->now->peak;
    block_begin(&now->block);
    now->at_peak = holder_at_peak(now, peak);
    now->noted_peak = peak;
    now->bytes += bytes;
    now->count += count;
    block_end(&now->block);
}

void holder_move(struct holder *from, struct holder *to, int64_t bytes, int64_t time) {
    count_change(from, -bytes, from->pool ? -1 : 0);
    count_change(to, bytes, to->pool ? 1 : 0);
    place_move(to->place, from->series, to->series, bytes, time);
}

void holder_change(struct holdings *holdings, struct holder *holder, int64_t bytes, int count,
                   int64_t time) {
    struct place *place = holder->place;
    count_change(holder, bytes, count);
    if (!bytes || !place_change(place, holder->series, bytes, time))
        return;
    for (struct holder *ended; (ended = place->ended);) {
        place->ended = ended->next;
        recycle(holdings, ended);
    }
}

/* Its allocations stay in their table, where they no longer lead to a holder. */
void holdings_end_owner(struct holdings *holdings, uint32_t owner, int64_t time) {
    struct word_entry *entry = word_map_find(&holdings->owners, owner);
    if (!entry)
        return;
    struct holder *first = entry->record, *holder, *next;
    word_map_remove(&holdings->owners, entry);
    LL_FOREACH_SAFE (first, holder, next) {
        holder_change(holdings, holder, -holder->now->bytes, (int)-holder->now->count, time);
        word_map_remove(&holdings->holders, word_map_find(&holdings->holders, holder->key));
        holder->key = 0;
        if (holder->now->at_peak)
            LL_PREPEND(holder->place->ended, holder);
        else
            recycle(holdings, holder);
    }
}

void holdings_end_context(struct model *model, struct context *context) {
    if (model->holdings)
        holdings_end_owner(model->holdings, context->id, model->host.now());
}

void holdings_keep_labels(struct model *model) {
    if (model->holdings)
        FOR_EACH_WORD (&model->holdings->holders, entry)
            label_keep(((const struct holder *)entry->record)->event.label);
}

int64_t holdings_of_context(const struct model *model, uint32_t id) {
    const struct holder *holder =
        model->holdings ? word_map_record(&model->holdings->owners, id) : NULL;
    int64_t bytes = 0;
    for (; holder; holder = holder->next)
        bytes += holder->now->place < MAX_DEVICES ? holder->now->bytes : 0;
    return bytes;
}
