/* Which frames of a stack matter to the person who reads it. */
#include "tools/ctxsan/symbols/stack.h"

#include "tools/ctxsan/symbols/names.h"
#include "tools/ctxsan/util/files.h"

#include <string.h>

enum {
    MAX_SHOWN_WITHOUT_USER = 2
};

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
    return entry->frame->python && entry->frame->function && entry->origin != ORIGIN_INTERPRETER &&
           !strcmp(entry->frame->function, "<module>");
}

/* A name that says nothing to someone who did not write the package. */
static bool is_glue(const struct frame *frame) {
    static const char *const prefixes[] = {"__pyx_",
                                           "__Pyx_",
                                           "pybind11::",
                                           "nanobind::",
                                           "c10::",
                                           "_wrapped_call",
                                           "_call_impl",
                                           "THP",
                                           "torch::autograd::THP",
                                           "torch::autograd::TypeError",
                                           "decorate_context"};
    for (size_t i = 0; frame->function && i < COUNT_OF(prefixes); i++)
        if (starts_with(frame->function, prefixes[i]))
            return true;
    return !frame->function || strstr(frame->function, "{lambda");
}

/* Below the user's frame, keeps the package's function that it called, each import, and the first
 * function of NVIDIA's, unless that is the call by which the event is named. */
static void mark_entry_points(struct stack *stack, size_t user_frame) {
    bool in_package = false, in_nvidia = false;
    for (size_t i = user_frame; i--;) {
        struct stack_entry *entry = &stack->entries.items[i];
        bool nvidia = entry->origin == ORIGIN_NVIDIA || entry->origin == ORIGIN_RUNTIME;
        bool package = entry->origin <= ORIGIN_PACKAGE;
        if (is_glue(entry->frame))
            continue;
        bool telling = entry->origin == ORIGIN_NVIDIA && !frame_is_api(entry->frame);
        if (is_import(entry) || (telling && !in_nvidia) || (package && !in_package && !in_nvidia))
            entry->view = VIEW_VIA;
        in_nvidia |= nvidia;
        in_package |= package;
    }
}

static void mark_callers(struct stack *stack, size_t user_frame) {
    /* In a stripped program, offsets are all that there is to go by. */
    bool stripped = !stack->user_frame->function;
    for (size_t i = user_frame; i < stack->entries.count; i++) {
        struct stack_entry *entry = &stack->entries.items[i];
        if (is_import(entry) ||
            (entry->origin == ORIGIN_USER && (entry->frame->function || stripped)))
            entry->view = VIEW_SHOWN;
    }
}

/* PyTorch names the step of a backward pass so: MmBackward0::apply. */
static bool is_backward_step(const struct frame *frame) {
    return strstr(frame->function, "Backward") && ends_with(frame->function, "::apply");
}

/* On a package's own thread, its innermost functions and its outermost tell what it was doing. */
static void mark_strangers(struct stack *stack, size_t caller) {
    struct stack_entry *outermost = NULL;
    int shown[2] = {0}; /* native, Python */
    for (size_t i = caller; i < stack->entries.count; i++) {
        struct stack_entry *entry = &stack->entries.items[i];
        if (!origin_is_caller(entry->origin) || is_glue(entry->frame) || frame_is_api(entry->frame))
            continue;
        outermost = entry;
        if (shown[entry->frame->python]++ < MAX_SHOWN_WITHOUT_USER || is_import(entry) ||
            is_backward_step(entry->frame))
            entry->view = VIEW_SHOWN;
    }
    if (outermost)
        outermost->view = VIEW_SHOWN;
    else if (origin_is_caller(stack->caller_origin))
        stack->entries.items[caller].view = VIEW_SHOWN;
}

static const char *without_suffixes(const char *name) {
    static const char *const suffixes[] = {"_ptsz", "_ptds", "_64", "_v2", "_v3"};
    char *bare = pool_format("%.*s", (int)strcspn(name, "<("), name);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (ends_with(bare, suffixes[i]))
            bare[strlen(bare) - strlen(suffixes[i])] = '\0';
    return intern(bare);
}

/* The outermost public function of NVIDIA's between the driver and the code that called it. */
static const char *find_api_call(const struct stack *stack) {
    if (stack->kernel)
        return pool_format("%s<<<...>>>", bare_name(stack->kernel));
    const char *call = NULL;
    for (size_t i = 0, end = first_entry(stack, ORIGIN_PACKAGE); i < end; i++) {
        const struct frame *frame = stack->entries.items[i].frame;
        if (frame_is_api(frame))
            call = frame->function;
        else if (frame->function && starts_with(frame->function, "__cudaLaunchKernel"))
            call = "cudaLaunchKernel";
    }
    return call ? without_suffixes(call) : NULL;
}

/* The frame of the program that called exit is on such a stack, but did not make the call. A
 * handler of the program's that ends in a call to CUDA may have left no frame at all. */
static bool is_foreign_clean_up(const struct stack *stack) {
    static const char *const names[] = {
        "exit",     "__run_exit_handlers",       "__cxa_finalize",
        "_dl_fini", "__cudaUnregisterFatBinary", "__cudaUnregisterBinaryUtil"};
    if (stack->api_call || stack->entries.items[0].origin == ORIGIN_SYSTEM)
        return false;
    for (size_t i = 0, end = first_entry(stack, ORIGIN_PACKAGE); i < end; i++) {
        const char *function = stack->entries.items[i].frame->function;
        for (size_t j = 0; function && j < COUNT_OF(names); j++)
            if (!strcmp(function, names[j]))
                return true;
    }
    return false;
}

static size_t or_site(const struct stack *stack, size_t index, size_t site) {
    return index < stack->entries.count ? index : site;
}

void stack_choose_frames(struct stack *stack) {
    stack_judge_origins(stack);
    size_t site = or_site(stack, first_entry(stack, ORIGIN_NVIDIA), 0);
    stack->site = stack->entries.items[site].frame;
    stack->family_frame = stack->entries.items[or_site(stack, find_user_frame(stack), site)].frame;

    stack_refine_origins(stack);
    stack->has_user_frame = find_user_frame(stack) < stack->entries.count;
    size_t caller = or_site(stack, first_entry(stack, ORIGIN_NVIDIA), site);
    size_t user_frame = or_site(stack, find_user_frame(stack), caller);
    stack->user_frame = stack->entries.items[user_frame].frame;
    stack->caller_origin = stack->entries.items[caller].origin;
    stack->api_call = find_api_call(stack);
    stack->foreign_clean_up = is_foreign_clean_up(stack);
    if (stack->foreign_clean_up) {
        stack->user_frame = stack->entries.items[0].frame;
        stack->caller_origin = stack->entries.items[0].origin;
        stack->has_user_frame = false;
        return;
    }
    if (!stack->has_user_frame) {
        mark_strangers(stack, caller);
        return;
    }
    mark_entry_points(stack, user_frame);
    if (stack->caller_origin == ORIGIN_USER && stack->entries.items[caller].frame->function)
        stack->entries.items[caller].view = VIEW_VIA;
    mark_callers(stack, user_frame);
}
