#include "lib/model/release_match.h"

#include "lib/model/reference_log.h"

enum {
    SAME_THREAD = 1 << 16 /* outweighs any number of shared frames */
};

struct reference *reference_find(struct model *model, struct taker *taker, uint64_t owner) {
    struct reference_key key;
    struct reference *reference;
    memset(&key, 0, sizeof key);
    key.taker = taker;
    key.owner = owner;
    HASH_FIND(hh, model->contexts.references, &key, sizeof key, reference);
    return reference;
}

/* The next frame inwards that is a caller's: the interpreter's and libc's tell nothing. */
static const struct frame *next_caller(const struct stack *stack, unsigned *index) {
    while (stack && *index) {
        const struct frame *frame = stack->frames[--*index];
        if (!frame->module || origin_is_caller(frame->module->origin))
            return frame;
    }
    return NULL;
}

static unsigned shared_callers(const struct stack *one, const struct stack *other) {
    unsigned i = one ? one->count : 0, j = other ? other->count : 0, shared = 0;
    for (const struct frame *frame;
         (frame = next_caller(one, &i)) && frame == next_caller(other, &j);)
        shared++;
    return shared;
}

static unsigned likeness(struct model *model, struct taker *taker, const struct thread *thread,
                         const struct event *release) {
    return (reference_find(model, taker, thread->contexts.serial) ? SAME_THREAD : 0) +
           shared_callers(stacks_find(model->stacks, taker->stack), model_stack(model, release));
}

static struct rival *rival_of(struct doubt *doubt, const struct taker *taker) {
    for (unsigned i = 0; i < doubt->rival_count; i++)
        if (doubt->rivals[i].taker == taker)
            return &doubt->rivals[i];
    return NULL;
}

static void add_rival(struct doubt *doubt, const struct taker *taker, const struct event *taken,
                      uint64_t releases) {
    struct rival *rival = rival_of(doubt, taker);
    if (!rival && doubt->rival_count < MAX_RIVALS) {
        rival = &doubt->rivals[doubt->rival_count++];
        *rival = (struct rival){.taker = taker, .taken = *taken};
    }
    *(rival ? &rival->releases : &doubt->of_others) += releases;
}

/* The chosen reference may itself have stood for another's, whose taker is then a rival too. */
static void cast_doubt(struct taker *passed_over, const struct reference *chosen) {
    const struct doubt *earlier = &chosen->key.taker->doubt;
    add_rival(&passed_over->doubt, chosen->key.taker, &chosen->taken, 1);
    for (unsigned i = 0; i < earlier->rival_count; i++)
        if (earlier->rivals[i].taker != passed_over)
            add_rival(&passed_over->doubt, earlier->rivals[i].taker, &earlier->rivals[i].taken, 0);
    passed_over->doubt.of_others += earlier->of_others && !passed_over->doubt.of_others;
}

static void clear_rival(struct doubt *doubt, const struct taker *taker) {
    struct rival *rival = rival_of(doubt, taker);
    if (rival)
        *rival = doubt->rivals[--doubt->rival_count];
}

static struct reference *reference_of(struct model *model, struct taker *taker,
                                      const struct thread *thread) {
    struct reference *own = reference_find(model, taker, thread->contexts.serial);
    return own ? own : taker->references;
}

/* Being nearest once proves nothing: a function may leak a reference, and then release an older
 * one. A retain and a release that are nearest to each other time after time are a pair. */
struct reference *release_match(struct model *model, struct primary_holder *holder,
                                const struct thread *thread, const struct event *release) {
    struct taker *best = holder->takers, *taker;
    if (!best->next)
        return reference_of(model, best, thread);
    unsigned most = 0, equals = 0;
    DL_FOREACH (holder->takers, taker) {
        unsigned like = likeness(model, taker, thread, release);
        if (!equals || like > most) {
            best = taker;
            most = like;
            equals = 0;
        }
        equals += like == most;
    }
    struct reference *chosen = reference_of(model, best, thread);
    bool pair = equals == 1 && best->released_by == release->stack;
    if (equals == 1)
        best->released_by = release->stack;
    DL_FOREACH (holder->takers, taker) {
        if (taker == best ||
            (most >= SAME_THREAD && !reference_find(model, taker, thread->contexts.serial)))
            continue;
        if (pair && !best->paired)
            clear_rival(&taker->doubt, best);
        else if (!pair)
            cast_doubt(taker, chosen);
        reference_log_doubt(model, taker);
    }
    best->paired |= pair;
    return chosen;
}
