#include "lib/log/stacks.h"

enum {
    SCARCE_BYTES = 32 << 20,
    MOST_BYTES = 64 << 20,
    SCARCE_STACKS = 40000,
    MOST_SPARING_STACKS = 56000,
    SHORT_STACK = 12
};

static void *get(struct stacks *stacks, size_t size) {
    void *block = stacks->bytes < MOST_BYTES ? memory_get(size) : NULL;
    stacks->bytes += block ? size : 0;
    return block;
}

/* A record with a copy of `string` behind it. */
static void *get_with_string(struct stacks *stacks, size_t size, const char *string,
                             const char **copy) {
    size_t length = strlen(string) + 1;
    char *block = get(stacks, size + length);
    *copy = block ? memcpy(block + size, string, length) : NULL;
    return block;
}

static const struct library *library_of(struct stacks *stacks, const char *path, bool python) {
    char name[256];
    origin_library(path, python, name, sizeof name);
    struct library *library;
    HASH_FIND_STR(stacks->libraries, name, library);
    const char *copy;
    if (library || !(library = get_with_string(stacks, sizeof *library, name, &copy)))
        return library;
    library->name = copy;
    library->id = stacks->library_count++ % (UNKNOWN_LIBRARY - 1) + 1;
    HASH_ADD_KEYPTR(hh, stacks->libraries, copy, strlen(copy), library);
    return library;
}

struct module *stacks_find_module(const struct stacks *stacks, uint64_t key) {
    struct module *module;
    HASH_FIND(hh, stacks->modules, &key, sizeof key, module);
    return module;
}

struct module *stacks_add_module(struct stacks *stacks, uint64_t key, const char *path,
                                 bool python) {
    const char *copy;
    const struct library *library = library_of(stacks, path, python);
    struct module *module = library ? get_with_string(stacks, sizeof *module, path, &copy) : NULL;
    if (!module)
        return NULL;
    *module =
        (struct module){.key = key,
                        .path = copy,
                        .id = ++stacks->module_count,
                        .origin = python ? origin_of_python_file(path) : origin_of_module(path),
                        .library = library,
                        .importer = python && strstr(path, "importlib._bootstrap")};
    HASH_ADD(hh, stacks->modules, key, sizeof key, module);
    return HASH_HOLDS(hh, module) ? module : NULL;
}

static const struct frame *add_frame(struct stacks *stacks, struct module *module, uint64_t offset,
                                     const char *function, int line) {
    uint64_t key = hash_mix(hash_mix((uintptr_t)module, (uint64_t)line), offset);
    struct frame *frame;
    HASH_FIND(hh, stacks->frames, &key, sizeof key, frame);
    if (frame)
        return frame;
    const char *copy = NULL;
    frame = function ? get_with_string(stacks, sizeof *frame, function, &copy)
                     : get(stacks, sizeof *frame);
    if (!frame)
        return NULL;
    *frame = (struct frame){
        .key = key, .module = module, .offset = offset, .function = copy, .line = line};
    HASH_ADD(hh, stacks->frames, key, sizeof key, frame);
    return frame;
}

const struct frame *stacks_native_frame(struct stacks *stacks, struct module *module,
                                        uint64_t offset) {
    return add_frame(stacks, module, offset, NULL, 0);
}

const struct frame *stacks_python_frame(struct stacks *stacks, const char *file,
                                        const char *function, int line) {
    uint64_t key = ~hash_bytes(file, strlen(file));
    struct module *module = stacks_find_module(stacks, key);
    module = module ? module : stacks_add_module(stacks, key, file, true);
    return module
               ? add_frame(stacks, module, hash_bytes(function, strlen(function)), function, line)
               : NULL;
}

static void classify(struct stack *stack) {
    const struct frame *site = NULL;
    for (unsigned i = 0; i < stack->count; i++) {
        const struct frame *frame = stack->frames[i];
        if (!site && frame->module && origin_is_caller(frame->module->origin))
            site = frame;
        stack->importing |= frame->module && frame->module->importer;
    }
    const struct module *caller = stack->frames[0]->module;
    site = site ? site : stack->frames[0];
    stack->site = site->key;
    stack->library = site->module ? site->module->library : NULL;
    /* A shared runtime takes one reference for all of its callers, and gives it back by itself. */
    stack->holder = caller && caller->origin == ORIGIN_RUNTIME ? caller->library : stack->library;
}

struct stack *stacks_add(struct stacks *stacks, const struct frame *const *frames, unsigned count) {
    size_t size = count * sizeof *frames;
    struct stack *stack;
    HASH_FIND(hh, stacks->by_frames, frames, size, stack);
    if (stack || !count || stacks->count + 1 == 1 << STACK_BITS)
        return stack;
    if (!stacks->by_id) /* only the pages in use cost memory */
        stacks->by_id = memory_get(sizeof *stacks->by_id << STACK_BITS);
    if (!stacks->by_id || !(stack = get(stacks, sizeof *stack + size)))
        return NULL;
    stack->id = ++stacks->count;
    stack->count = count;
    memcpy(stack->frames, frames, size);
    classify(stack);
    stacks->by_id[stack->id] = stack;
    HASH_ADD(hh, stacks->by_frames, frames, size, stack);
    return stack;
}

/* The first few native frames, which may be a static runtime's, and the first of the user's. */
static unsigned shorten(const struct frame *const *frames, unsigned count,
                        const struct frame **kept) {
    unsigned length = 0;
    bool has_caller = false;
    for (unsigned i = 0; i < count && length < SHORT_STACK; i++) {
        enum origin origin = frames[i]->module ? frames[i]->module->origin : ORIGIN_SYSTEM;
        if (i < 3 || origin == ORIGIN_USER || (!has_caller && origin_is_caller(origin)))
            kept[length++] = frames[i];
        has_caller |= origin_is_caller(origin);
        if (origin == ORIGIN_USER && (frames[i]->function || i >= 5))
            break;
    }
    return length;
}

struct stack *stacks_add_sparingly(struct stacks *stacks, const struct frame *const *frames,
                                   unsigned count) {
    if (stacks->bytes < SCARCE_BYTES && stacks->count < SCARCE_STACKS)
        return stacks_add(stacks, frames, count);
    const struct frame *kept[SHORT_STACK];
    struct stack *stack;
    HASH_FIND(hh, stacks->by_frames, frames, count * sizeof *frames, stack);
    count = shorten(frames, count, kept);
    if (!stack)
        HASH_FIND(hh, stacks->by_frames, kept, count * sizeof *kept, stack);
    return stack || stacks->count >= MOST_SPARING_STACKS ? stack : stacks_add(stacks, kept, count);
}

void stacks_abandon_tables(struct stacks *stacks) {
    stacks->libraries = NULL;
    stacks->modules = NULL;
    stacks->frames = NULL;
    stacks->by_frames = NULL;
}

struct stack *stacks_find(const struct stacks *stacks, uint32_t id) {
    return id ? stacks->by_id[id] : NULL;
}
