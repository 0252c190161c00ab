/* Which frames of a stack matter to the person who reads it. */
#include "tools/ctxsan/symbols/stack.h"

#include "tools/ctxsan/util/files.h"

#include <string.h>

enum {
    MAX_SHOWN_WITHOUT_USER = 8
};

/* Code that a toolchain puts into the user's own binary. */
static const struct {
    const char *function_prefix, *path_part;
    enum origin origin;
} toolchain_code[] = {
    {NULL, "/cuda_runtime.h", ORIGIN_RUNTIME},
    {NULL, ".cudafe1.stub.c", ORIGIN_RUNTIME},
    {"__device_stub_", NULL, ORIGIN_RUNTIME},
    {"__sti____cudaRegisterAll", NULL, ORIGIN_RUNTIME},
    {NULL, "/include/c++/", ORIGIN_SYSTEM},
    {"std::", NULL, ORIGIN_SYSTEM},
    {"__gnu_cxx::", NULL, ORIGIN_SYSTEM},
    {"__libc_", NULL, ORIGIN_SYSTEM},
    {NULL, "/library/core/src/", ORIGIN_SYSTEM},
    {NULL, "/library/std/src/", ORIGIN_SYSTEM},
    {NULL, "/library/alloc/src/", ORIGIN_SYSTEM},
    {"core::ptr::drop_in_place", NULL, ORIGIN_SYSTEM},
    {"__rust_", NULL, ORIGIN_SYSTEM},
    {"runtime.", NULL, ORIGIN_SYSTEM},
    {NULL, "cgo-gcc-prolog", ORIGIN_BINDING},
    {NULL, "_cgo_gotypes.go", ORIGIN_BINDING},
};

static enum origin judge(const struct frame *frame) {
    if (frame->python || !origin_is_caller(frame->origin) || !frame->function)
        return frame->origin;
    if (origin_is_runtime_symbol(frame->function) ||
        (frame->symbol && !frame->inlined && origin_is_runtime_symbol(frame->symbol)))
        return ORIGIN_RUNTIME;
    if (!strcmp(frame->function, "_start"))
        return ORIGIN_SYSTEM;
    for (size_t i = 0; i < COUNT_OF(toolchain_code); i++) {
        const char *prefix = toolchain_code[i].function_prefix, *part = toolchain_code[i].path_part;
        if (prefix ? starts_with(frame->function, prefix)
                   : frame->path && strstr(frame->path, part))
            return toolchain_code[i].origin;
    }
    return frame->origin;
}

/* A static runtime's insides may have no symbols. They are the nameless frames that its named
 * ones call. */
static void judge_entries(struct stack *stack) {
    const struct binary *in_runtime_of = NULL;
    for (size_t i = stack->entries.count; i--;) {
        struct stack_entry *entry = &stack->entries.items[i];
        entry->origin = judge(entry->frame);
        if (entry->origin == ORIGIN_RUNTIME)
            in_runtime_of = entry->frame->binary;
        else if (in_runtime_of && entry->frame->binary == in_runtime_of && !entry->frame->function)
            entry->origin = ORIGIN_RUNTIME;
        else if (origin_is_caller(entry->origin))
            in_runtime_of = NULL;
    }
}

/* The index of the innermost entry whose origin is `limit` or nearer the user, or the count. */
static size_t first_entry(const struct stack *stack, enum origin limit) {
    size_t i = 0;
    while (i < stack->entries.count && stack->entries.items[i].origin > limit)
        i++;
    return i;
}

/* A library that is no package may still be somebody else's. Code with lines is the user's. */
static size_t find_user_frame(const struct stack *stack) {
    for (size_t i = 0; i < stack->entries.count; i++)
        if (stack->entries.items[i].origin == ORIGIN_USER && stack->entries.items[i].frame->line)
            return i;
    return first_entry(stack, ORIGIN_USER);
}

static bool is_import(const struct stack_entry *entry) {
    return entry->frame->python && entry->origin != ORIGIN_INTERPRETER &&
           !strcmp(entry->frame->function, "<module>");
}

/* Below the user's frame, keeps the package's function that it called, each import, and the first
 * function of NVIDIA's. */
static void mark_entry_points(struct stack *stack, size_t user_frame) {
    bool in_package = !stack->has_user_frame, in_nvidia = false;
    for (size_t i = user_frame; i--;) {
        struct stack_entry *entry = &stack->entries.items[i];
        bool nvidia = entry->origin == ORIGIN_NVIDIA || entry->origin == ORIGIN_RUNTIME;
        bool package = entry->origin <= ORIGIN_PACKAGE;
        if (!entry->frame->function)
            continue;
        if (is_import(entry) || (nvidia && !in_nvidia) || (package && !in_package && !in_nvidia))
            entry->view = VIEW_VIA;
        in_nvidia |= nvidia;
        in_package |= package;
    }
}

static void mark_callers(struct stack *stack, size_t user_frame) {
    int shown = 0;
    for (size_t i = user_frame; i < stack->entries.count; i++) {
        struct stack_entry *entry = &stack->entries.items[i];
        bool named = entry->frame->function && origin_is_caller(entry->origin);
        if (i == user_frame || entry->origin == ORIGIN_USER || is_import(entry) ||
            (!stack->has_user_frame && named && shown++ < MAX_SHOWN_WITHOUT_USER))
            entry->view = VIEW_SHOWN;
    }
}

void stack_choose_frames(struct stack *stack) {
    judge_entries(stack);
    size_t site = first_entry(stack, ORIGIN_NVIDIA), user_frame = find_user_frame(stack);
    stack->has_user_frame = user_frame < stack->entries.count;
    if (site == stack->entries.count)
        site = 0;
    if (!stack->has_user_frame)
        user_frame = site;
    stack->site = stack->entries.items[site].frame;
    stack->user_frame = stack->entries.items[user_frame].frame;
    mark_entry_points(stack, user_frame);
    if (stack->entries.items[site].origin == ORIGIN_USER)
        stack->entries.items[site].view = VIEW_VIA;
    mark_callers(stack, user_frame);
}
