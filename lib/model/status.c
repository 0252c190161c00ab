#include "lib/model/status.h"

#include "lib/model/word_map.h"

enum {
    /* Stacks and names leave this much for threads and holders. */
    KEPT_FOR_NUMBERS = 4 << 20
};

/* Anyone who can write to the file could change the header, so the truth is here. */
struct status {
    struct status_header *header;
    size_t used, size;
    size_t (*grow)(size_t wanted);
    bool stuck;                /* the file would not grow, and is not asked again */
    struct word_map published; /* from a text's, module's or frame's address to its offset */
    _Atomic uint32_t stack_count;
};

void status_open(struct model *model, struct status_header *header, size_t size,
                 size_t (*grow)(size_t wanted)) {
    struct status *status = model->status = memory_get(sizeof *status);
    if (status)
        *status =
            (struct status){.header = header, .used = sizeof *header, .size = size, .grow = grow};
    header->version = STATUS_VERSION;
    header->partial = !status;
    RELAXED_STORE(header->used, sizeof *header);
    status_fence();
    memcpy(header->magic, STATUS_MAGIC, sizeof header->magic);
}

static bool has_room(struct status *status, size_t size, size_t limit) {
    size_t wanted = status->used + size;
    if (wanted <= limit && wanted > status->size && !status->stuck) {
        status->size = status->grow(wanted);
        status->stuck = wanted > status->size;
    }
    return wanted <= limit && wanted <= status->size;
}

static void *add_to_file(struct status *status, enum block_type type, size_t size) {
    size = (size + STATUS_ALIGNMENT - 1) & ~(size_t)(STATUS_ALIGNMENT - 1);
    if (!status)
        return NULL;
    if (!has_room(status, size, STATUS_MOST_BYTES - (type <= BLOCK_STACK ? KEPT_FOR_NUMBERS : 0))) {
        status->header->partial = true;
        return NULL;
    }
    struct status_block *block = (void *)((char *)status->header + status->used);
    block->type = type;
    block->size = (uint32_t)size;
    block_begin(block);
    status->used += size;
    atomic_store_explicit(&status->header->used, status->used, memory_order_release);
    return block;
}

void *status_add(struct model *model, enum block_type type, size_t size) {
    void *block = add_to_file(model->status, type, size);
    return block ? block : memory_get(size);
}

uint32_t status_offset(const struct model *model, const void *block) {
    const struct status *status = model->status;
    uintptr_t offset = status ? (uintptr_t)block - (uintptr_t)status->header : 0;
    return status && offset < status->used ? (uint32_t)offset : 0;
}

void status_set_place(struct model *model, const struct status_place *place) {
    if (model->status && place->place < PLACE_COUNT)
        model->status->header->places[place->place] = status_offset(model, place);
}

static uint32_t offset_of(const struct status *status, const void *source) {
    const struct word_entry *entry = word_map_find(&status->published, (uintptr_t)source);
    return entry ? (uint32_t)entry->words[0] : 0;
}

static uint32_t finish(struct model *model, const void *source, struct status_block *block) {
    block_end(block);
    uint32_t offset = status_offset(model, block);
    struct word_entry *entry = word_map_add(&model->status->published, (uintptr_t)source);
    if (entry)
        entry->words[0] = offset;
    return offset;
}

uint32_t status_text(struct model *model, const char *text) {
    uint32_t offset = model->status ? offset_of(model->status, text) : 0;
    if (offset || !text || !model->status)
        return offset;
    size_t length = strnlen(text, LONGEST_STATUS_TEXT);
    struct status_text *block = add_to_file(model->status, BLOCK_TEXT, sizeof *block + length + 1);
    if (!block)
        return 0;
    memcpy(block->text, text, length);
    return finish(model, text, &block->block);
}

static uint32_t add_module(struct model *model, const struct module *module) {
    uint32_t offset = offset_of(model->status, module);
    if (offset || !module)
        return offset;
    struct status_module *block = add_to_file(model->status, BLOCK_MODULE, sizeof *block);
    if (!block)
        return 0;
    block->size = module->size;
    block->mtime = module->mtime;
    block->interpreter = module->interpreter;
    block->path = status_text(model, module->path);
    block->build_id = status_text(model, module->build_id[0] ? module->build_id : NULL);
    return finish(model, module, &block->block);
}

static uint32_t add_frame(struct model *model, const struct frame *frame) {
    uint32_t offset = offset_of(model->status, frame);
    if (offset)
        return offset;
    struct status_frame *block = add_to_file(model->status, BLOCK_FRAME, sizeof *block);
    if (!block)
        return 0;
    block->offset = frame->offset;
    block->line = frame->line;
    block->module = add_module(model, frame->module);
    block->function = status_text(model, frame->function);
    return finish(model, frame, &block->block);
}

static void add_stack(struct model *model, const struct stack *stack) {
    struct status_stack *block = add_to_file(model->status, BLOCK_STACK,
                                             sizeof *block + stack->count * sizeof *block->frames);
    if (!block)
        return;
    block->id = stack->id;
    block->library = status_text(model, stack->library ? stack->library->name : NULL);
    for (unsigned i = 0; i < stack->count; i++)
        block->frames[i] = add_frame(model, stack->frames[i]);
    /* A stack with frames missing would blame the wrong line. */
    block->count = model->status->header->partial ? 0 : stack->count;
    block_end(&block->block);
}

void status_add_stacks(struct model *model) {
    struct status *status = model->status;
    if (!status)
        return;
    for (uint32_t id = RELAXED_LOAD(status->stack_count) + 1; id <= model->stacks->count; id++)
        add_stack(model, stacks_find(model->stacks, id));
    RELAXED_STORE(status->stack_count, model->stacks->count);
}

bool status_has_stack(const struct model *model, uint32_t id) {
    return !model->status || id <= RELAXED_LOAD(model->status->stack_count);
}

/* A thread's record is reused, and its block with it. */
void status_thread_begin(struct model *model, struct thread *thread) {
    struct status_thread *block = thread->status.published;
    if (!block && !(block = add_to_file(model->status, BLOCK_THREAD, sizeof *block)))
        return;
    thread->status.published = block;
    block_begin(&block->block);
    RELAXED_STORE(block->current, 0);
    RELAXED_STORE(block->launching, 0);
    RELAXED_STORE(block->call, 0);
    RELAXED_STORE(block->tid, thread->who.tid);
    block->context_shift = BOUND_CONTEXT_SHIFT;
    memcpy(block->name, thread->who.name, sizeof block->name);
    block_end(&block->block);
}

void status_thread_end(struct thread *thread) {
    if (thread->status.published)
        RELAXED_STORE(thread->status.published->tid, 0);
}

bool status_any_thread_waits(struct model *model) {
    FOR_EACH_THREAD (model, thread) {
        struct status_thread *block = thread->status.published;
        if (thread->live && block && RELAXED_LOAD(block->call))
            return true;
    }
    return false;
}
