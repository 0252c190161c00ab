#include "tools/ctxsan/symbols/stack.h"

#include "tools/ctxsan/util/files.h"

#include <string.h>

struct location {
    struct frame frame;
    bool symbolised;
};

static const char *library_of(const char *path, bool python) {
    char name[256];
    origin_library(path, python, name, sizeof name);
    return intern(name);
}

struct binary *stacks_binary(struct stacks *stacks, const char *path, const char *build_id,
                             int64_t size, int64_t mtime, bool interpreter) {
    /* Copies of one build on several hosts differ in their times. */
    const int64_t key[] = {(intptr_t)path, (intptr_t)build_id, size, build_id ? 0 : mtime};
    void **slot = map_slot(&stacks->binaries, key, sizeof key);
    if (!*slot) {
        struct binary *binary = *slot = pool_alloc(sizeof *binary);
        *binary = (struct binary){.path = path, .build_id = build_id, .size = size, .mtime = mtime};
        binary->library = library_of(path, false);
        binary->origin = interpreter ? ORIGIN_INTERPRETER : origin_of_module(path);
    }
    return *slot;
}

struct location *stacks_native(struct stacks *stacks, struct binary *binary, uint64_t offset) {
    const uint64_t key[] = {(uintptr_t)binary, offset};
    void **slot = map_slot(&stacks->locations, key, sizeof key);
    if (!*slot) {
        struct location *location = *slot = pool_alloc(sizeof *location);
        location->frame = (struct frame){.binary = binary,
                                         .offset = offset,
                                         .library = binary ? binary->library : NULL,
                                         .origin = binary ? binary->origin : ORIGIN_SYSTEM};
    }
    return *slot;
}

struct location *stacks_python(struct stacks *stacks, const char *function, const char *file,
                               int line, const char *cwd) {
    const intptr_t key[] = {(intptr_t)function, (intptr_t)file, line, (intptr_t)cwd};
    void **slot = map_slot(&stacks->locations, key, sizeof key);
    if (!*slot) {
        struct location *location = *slot = pool_alloc(sizeof *location);
        bool is_file = *file != '<'; /* not <string> or <frozen importlib._bootstrap> */
        location->frame = (struct frame){.function = function,
                                         .file = file,
                                         .path = is_file ? intern(path_join(cwd, file)) : NULL,
                                         .line = line > 0 ? line : 0,
                                         .python = true,
                                         .library = library_of(file, true),
                                         .origin = origin_of_python_file(file)};
    }
    return *slot;
}

struct stack *stacks_share(struct stacks *stacks, struct location **locations, size_t count,
                           const char *library) {
    if (!count)
        return NULL;
    size_t size = count * sizeof *locations;
    void **slot = map_slot(&stacks->stacks, locations, size);
    if (!*slot) {
        struct stack *stack = *slot = pool_alloc(sizeof *stack);
        stack->locations = memcpy(pool_alloc(size), locations, size);
        stack->location_count = count;
        stack->library = library;
    }
    return *slot;
}

/* By line where there is one: a compiler may copy a call, and hosts may differ in their paths. */
uint64_t frame_hash(uint64_t hash, const struct frame *frame) {
    if (frame->line)
        return hash_number(hash_text(hash_text(hash, frame->function), path_base(frame->file)),
                           (uint64_t)frame->line);
    hash = hash_text(hash, frame->binary ? path_base(frame->binary->path) : frame->function);
    return hash_number(hash, frame->offset);
}

const struct stack *stack_resolve(struct stacks *stacks, struct stack *stack) {
    static const struct stack empty;
    if (!stack || stack->resolved)
        return stack ? stack : &empty;
    stack->resolved = true;
    stack->hash = HASH_START;
    for (size_t i = 0; i < stack->location_count; i++) {
        struct location *location = stack->locations[i];
        if (location->frame.binary && !location->symbolised) {
            binary_open(location->frame.binary, stacks->debug_dir);
            binary_symbolise(&location->frame);
            location->symbolised = true;
        }
        for (const struct frame *frame = &location->frame; frame; frame = frame->caller) {
            ARRAY_ADD(stack->entries, (struct stack_entry){frame, frame->origin, VIEW_FOLDED});
            stack->hash = frame_hash(stack->hash, frame);
        }
    }
    stack_choose_frames(stack);
    stack->site_hash = frame_hash(HASH_START, stack->site);
    stack->user_hash = frame_hash(HASH_START, stack->user_frame);
    stack->place_hash = frame_hash(stack->site_hash, stack->user_frame);
    return stack;
}
