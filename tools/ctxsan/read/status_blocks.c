/* From the blocks of a status file to a process's threads and memory. */
#include "tools/ctxsan/read/status_image.h"
#include "tools/ctxsan/symbols/names.h"

#include <string.h>

struct reading {
    const struct status_image *image;
    struct report *report;
    struct process *process;
    void **decoded;    /* by offset, for texts, frames and stacks */
    struct map stacks; /* from an ID to its block */
    struct map lent;   /* from a holder's offset to a `struct lent` */
};

struct lent {
    int64_t bytes, count;
};

#define BLOCK_AT(reading, offset, type, name) \
    ((const struct name *)status_image_block((reading)->image, offset, type, sizeof(struct name)))

static uint64_t offset_of(const struct status_image *image, const void *block) {
    return (uint64_t)((const char *)block - (const char *)image->header);
}

static const char *text_at(struct reading *reading, uint32_t offset) {
    const struct status_text *block = BLOCK_AT(reading, offset, BLOCK_TEXT, status_text);
    if (!block)
        return NULL;
    void **decoded = &reading->decoded[offset / STATUS_ALIGNMENT];
    size_t room = block->block.size - sizeof *block;
    int most = room < LONGEST_STATUS_TEXT ? (int)room : LONGEST_STATUS_TEXT;
    if (!*decoded)
        *decoded = (void *)intern(pool_format("%.*s", most, block->text));
    return *decoded;
}

static const char *text_or(struct reading *reading, uint32_t offset, const char *fallback) {
    const char *text = text_at(reading, offset);
    return text ? text : intern(fallback);
}

static struct location *locate(struct reading *reading, const struct status_frame *frame) {
    struct stacks *stacks = &reading->report->stacks;
    const struct status_module *module =
        BLOCK_AT(reading, frame->module, BLOCK_MODULE, status_module);
    if (!module)
        return stacks_native(stacks, NULL, frame->offset);
    const char *path = text_or(reading, module->path, "?");
    if (frame->function)
        return stacks_python(stacks, text_or(reading, frame->function, "?"), path, frame->line,
                             reading->process->cwd);
    bool measured = module->size > 0;
    struct binary *binary = stacks_binary(stacks, path, text_at(reading, module->build_id),
                                          measured ? module->size : UNKNOWN,
                                          measured ? module->mtime : UNKNOWN, module->interpreter);
    return stacks_native(stacks, binary, frame->offset);
}

/* With a frame missing it would blame the wrong line, so there is then no stack. */
static struct stack *stack_with(struct reading *reading, uint32_t id) {
    const struct status_stack *block = *map_slot(&reading->stacks, &id, sizeof id);
    struct location *locations[4 * MAX_STACK_DEPTH];
    if (!block || block->count > COUNT_OF(locations) ||
        block->count >
            (block->block.size - offsetof(struct status_stack, frames)) / sizeof *block->frames)
        return NULL;
    void **stack = &reading->decoded[offset_of(reading->image, block) / STATUS_ALIGNMENT];
    if (*stack)
        return *stack;
    for (uint32_t i = 0; i < block->count; i++) {
        const struct status_frame *frame =
            BLOCK_AT(reading, block->frames[i], BLOCK_FRAME, status_frame);
        if (!frame)
            return NULL;
        void **location = &reading->decoded[block->frames[i] / STATUS_ALIGNMENT];
        locations[i] = *location = *location ? *location : locate(reading, frame);
    }
    return *stack = stacks_share(&reading->report->stacks, locations, block->count,
                                 text_at(reading, block->library));
}

static struct event event_of(struct reading *reading, uint32_t call, uint32_t stack, bool reused) {
    return (struct event){.call = call ? text_or(reading, call, "an unknown call") : NULL,
                          .stack = stack_with(reading, stack),
                          .time = UNKNOWN,
                          .reused = reused};
}

static void read_wait(struct reading *reading, const struct status_thread *block,
                      struct thread_state *state) {
    state->wait = event_of(reading, block->call, block->stack, block->reused);
    state->wait.time = block->since < 0 ? UNKNOWN : block->since;
    state->awaits_more = block->awaits_more;
    for (unsigned i = 0; i < block->awaited_count && i < MAX_AWAITED; i++) {
        const struct status_launch *launch = &block->awaited[i];
        const char *kernel = text_at(reading, launch->kernel);
        struct event event = event_of(reading, launch->call, launch->stack, launch->reused);
        event.call = event.call ? event.call : "an unknown call";
        ARRAY_ADD(state->awaited,
                  (struct awaited_launch){
                      .kernel = kernel ? readable_name(kernel) : NULL,
                      .event = event,
                      .tid = launch->tid,
                      .count = launch->count ? memory_amount((int64_t)launch->count) : UNKNOWN,
                      .stream = launch->stream});
    }
}

static void read_thread(struct reading *reading, const struct status_block *raw,
                        const struct status_image *earlier, int64_t interval) {
    const struct status_thread *block = (const void *)raw;
    if (raw->size < sizeof *block || block->tid <= 0)
        return;
    struct thread_state *state = pool_alloc(sizeof *state);
    uint64_t context = block->context_shift < 64 ? block->current >> block->context_shift : 0;
    *state = (struct thread_state){
        .thread = {.name = intern(pool_format("%.*s", (int)sizeof block->name, block->name)),
                   .tid = block->tid},
        .context = context && context <= UINT32_MAX ? (int64_t)context : UNKNOWN,
        .torn = raw->sequence,
        .waited = UNKNOWN};
    ARRAY_ADD(reading->process->memory->threads, state);
    const struct status_thread *before =
        earlier ? status_image_block(earlier, offset_of(reading->image, raw), BLOCK_THREAD,
                                     sizeof *block)
                : NULL;
    bool final = reading->process->memory->sight == SIGHT_FINAL;
    if (!state->torn && block->call) {
        read_wait(reading, block, state);
    } else if (!state->torn && block->launching &&
               (!earlier || (before && before->launching == block->launching))) {
        state->launching = true;
        state->wait = event_of(reading, 0, (uint32_t)block->launching, false);
        state->wait.call = "a launch or an asynchronous copy";
        state->waited = earlier && !final ? interval : UNKNOWN;
    }
}

static void add_point(struct memory_place *place, const struct plot_point *from) {
    struct plot_point point = {.time = from->time};
    for (size_t i = 0; i < place->libraries.count; i++)
        point.bytes[i] = memory_amount(from->bytes[i]);
    const struct plot_point *last =
        place->points.count ? &place->points.items[place->points.count - 1] : NULL;
    if (point.time >= (last ? last->time : 0) && !(last && !memcmp(last, &point, sizeof point)))
        ARRAY_ADD(place->points, point);
}

static void read_place(struct reading *reading, const struct status_place *block) {
    if (block->place >= PLACE_COUNT || memory_place_at(reading->process, block->place))
        return;
    struct memory_place *place = memory_place_add(reading->process, block->place);
    place->bytes = memory_amount(block->bytes);
    place->peak = memory_amount(block->peak);
    place->peak_time = block->peak_time < 0 ? UNKNOWN : block->peak_time;
    for (unsigned i = 0; i < PLOT_SERIES; i++) {
        const char *library = text_or(reading, block->libraries[i], "?");
        if (block->libraries[i] || block->open.last.bytes[i])
            while (place->libraries.count <= i)
                ARRAY_ADD(place->libraries, place->libraries.count == i ? library : "?");
    }
    const struct status_plot *plot = BLOCK_AT(reading, block->plot, BLOCK_PLOT, status_plot);
    for (uint64_t i = 0; plot && i < plot->count && i < PLOT_SPANS; i++) {
        add_point(place, &plot->spans[i].high);
        add_point(place, &plot->spans[i].last);
    }
    add_point(place, &block->open.high);
    add_point(place, &block->open.last);
}

static struct lent *lent_to(struct reading *reading, uint32_t holder) {
    void **lent = map_slot(&reading->lent, &holder, sizeof holder);
    return *lent = *lent ? *lent : pool_alloc(sizeof(struct lent));
}

/* A loan that was settled while the file was copied may be missing from the spare memory by now.
 */
static void read_loans(struct reading *reading, const struct status_loans *block) {
    for (const struct status_loan *loan = block->slots; loan < block->slots + LOAN_SLOTS; loan++) {
        const struct status_holder *spare =
            BLOCK_AT(reading, loan->spare, BLOCK_HOLDER, status_holder);
        if (!loan->out || !spare || loan->size <= 0)
            continue;
        struct lent *from = lent_to(reading, loan->spare), *to = lent_to(reading, loan->holder);
        if (loan->size > memory_amount(memory_amount(spare->bytes) + from->bytes))
            continue;
        from->bytes -= loan->size;
        to->bytes = memory_amount(to->bytes + loan->size);
        to->count++;
    }
}

static void read_holder(struct reading *reading, const struct status_holder *block) {
    struct memory_place *place = memory_place_at(reading->process, block->place);
    if (!place || !block->kind || block->kind >= MEMORY_KIND_COUNT)
        return;
    int64_t at_peak = memory_amount(holder_at_peak(block, place->peak));
    const struct lent *lent = lent_to(reading, (uint32_t)offset_of(reading->image, block));
    int64_t bytes = memory_amount(memory_amount(block->bytes) + lent->bytes);
    if (bytes || at_peak)
        ARRAY_ADD(place->holders,
                  (struct memory_holder){
                      .kind = intern(memory_kind_names[block->kind]),
                      .library = text_or(reading, block->library, "?"),
                      .event = event_of(reading, block->call, block->stack, block->reused),
                      .context = block->context ? (int64_t)block->context : UNKNOWN,
                      .bytes = bytes,
                      .count = memory_amount(block->count) + lent->count,
                      .at_peak = at_peak});
}

/* The peak may have moved while the holders were copied. */
static void check_peak(struct memory_place *place) {
    int64_t sum = 0;
    for (size_t i = 0; i < place->holders.count; i++)
        sum = memory_amount(sum + place->holders.items[i].at_peak);
    for (size_t i = 0; sum != place->peak && i < place->holders.count; i++)
        place->holders.items[i].at_peak = UNKNOWN;
}

/* A place's block comes before those of its holders. */
static void read_memory(struct reading *reading) {
    const struct status_image *image = reading->image;
    struct memory_records *memory = reading->process->memory;
    for (const struct status_block *block = NULL; (block = status_image_next(image, block));) {
        uint64_t offset = offset_of(image, block);
        const struct status_place *place = BLOCK_AT(reading, offset, BLOCK_PLACE, status_place);
        const struct status_holder *holder = BLOCK_AT(reading, offset, BLOCK_HOLDER, status_holder);
        if (place)
            read_place(reading, place);
        else if (holder)
            read_holder(reading, holder);
        else
            memory->partial |= block->type == BLOCK_PLACE || block->type == BLOCK_HOLDER ||
                               (block->type == BLOCK_LOANS && block->sequence);
    }
    for (size_t i = 0; i < memory->places.count; i++)
        check_peak(memory->places.items[i]);
}

void status_image_read(const struct status_image *image, struct report *report,
                       struct process *process, const struct status_image *earlier,
                       int64_t interval) {
    struct reading reading = {.image = image, .report = report, .process = process};
    struct memory_records *memory = memory_records_of(process);
    reading.decoded = pool_alloc(image->size / STATUS_ALIGNMENT * sizeof *reading.decoded);
    for (const struct status_block *block = NULL; (block = status_image_next(image, block));) {
        const struct status_stack *stack =
            BLOCK_AT(&reading, offset_of(image, block), BLOCK_STACK, status_stack);
        const struct status_loans *loans =
            BLOCK_AT(&reading, offset_of(image, block), BLOCK_LOANS, status_loans);
        if (loans)
            read_loans(&reading, loans);
        if (stack)
            *map_slot(&reading.stacks, &stack->id, sizeof stack->id) = (void *)stack;
    }
    for (const struct status_block *block = NULL; (block = status_image_next(image, block));)
        if (block->type == BLOCK_THREAD)
            read_thread(&reading, block, earlier, interval);
    if (memory->places.count)
        return;
    memory->partial |= image->header->partial != 0;
    read_memory(&reading);
}
