#include "lib/model/binders.h"

#include "lib/model/shadow_stack.h"

enum {
    WORD_BITS = 64,
    LINE_WORDS = 8 /* the least that memory_get gives */
};

/* A larger copy of `block`, which is then freed. NULL, and nothing changed, without memory. */
static void *enlarge(void *block, size_t size, size_t new_size) {
    void *larger = memory_get(new_size);
    if (larger && block) {
        memcpy(larger, block, size);
        memory_put(block, size);
    }
    return larger;
}

bool binders_add_record(struct model *model, struct thread *thread) {
    struct context_table *table = &model->contexts;
    if (table->thread_count == table->thread_room) {
        unsigned room = 2 * table->thread_room + LINE_WORDS;
        struct thread **larger =
            enlarge(table->threads, table->thread_room * sizeof *larger, room * sizeof *larger);
        if (!larger)
            return false;
        table->threads = larger;
        table->thread_room = room;
    }
    thread->contexts.index = table->thread_count;
    table->threads[table->thread_count++] = thread;
    return true;
}

static struct binders *binders_of(struct model *model, struct context *context) {
    return context->kind == CONTEXT_PRIMARY ? &model->devices[context->device].binders
                                            : &context->binders;
}

static void add_bits(struct binders *binders, unsigned word, uint64_t bits) {
    if (word >= binders->words) {
        unsigned words = 2 * word + LINE_WORDS;
        uint64_t *larger =
            enlarge(binders->bits, binders->words * sizeof *larger, words * sizeof *larger);
        if (!larger) {
            binders->all = true;
            return;
        }
        binders->bits = larger;
        binders->words = words;
    }
    binders->bits[word] |= bits;
}

void binders_add(struct model *model, struct context *context, struct thread *thread) {
    if (!context)
        return;
    struct thread_contexts *own = &thread->contexts;
    add_bits(binders_of(model, context), own->index / WORD_BITS, 1ULL << own->index % WORD_BITS);
    if (context->kind == CONTEXT_GREEN && !own->binds_greens) {
        own->binds_greens = true;
        own->next_green_binder = atomic_load(&model->contexts.green_binders);
        atomic_store(&model->contexts.green_binders, thread);
    }
}

void binders_move_to_primary(struct context *context, struct device *device) {
    for (unsigned word = 0; word < context->binders.words; word++)
        if (context->binders.bits[word])
            add_bits(&device->binders, word, context->binders.bits[word]);
    device->binders.all |= context->binders.all;
    binders_free(&context->binders);
}

void binders_free(struct binders *binders) {
    memory_put(binders->bits, binders->words * sizeof *binders->bits);
    *binders = (struct binders){0};
}

struct thread *binders_next(struct model *model, struct context *context,
                            const struct thread *last) {
    const struct binders *binders = binders_of(model, context);
    unsigned index = last ? last->contexts.index + 1 : 0;
    if (binders->all)
        return index < model->contexts.thread_count ? model->contexts.threads[index] : NULL;
    for (; index / WORD_BITS < binders->words; index += WORD_BITS - index % WORD_BITS) {
        uint64_t rest = binders->bits[index / WORD_BITS] >> index % WORD_BITS;
        if (rest)
            return model->contexts.threads[index + (unsigned)__builtin_ctzll(rest)];
    }
    return NULL;
}

struct thread *binders_find_sharer(struct model *model, struct thread *thread) {
    uint32_t id = entry_context(RELAXED_LOAD(thread_top(thread)->bound));
    for (struct thread *other = atomic_load(&model->contexts.green_binders); other;
         other = other->contexts.next_green_binder)
        if (other != thread && entry_context(RELAXED_LOAD(thread_top(other)->bound)) == id)
            return other;
    return NULL;
}
