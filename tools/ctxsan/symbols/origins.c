/* Whose code each frame of a stack is, where its name and its neighbours tell more than its file.
 */
#include "tools/ctxsan/symbols/names.h"
#include "tools/ctxsan/symbols/stack.h"
#include "tools/ctxsan/util/files.h"

#include <ctype.h>
#include <string.h>

struct code_rule {
    const char *function_prefix, *path_part;
    enum origin origin;
};

/* Code that a toolchain puts into the user's own binary. Fingerprints depend on these rows, so a
 * new one belongs in the next table. */
static const struct code_rule toolchain_code[] = {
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

/* More that lies among the user's code, and that they did not write. */
static const struct code_rule borrowed_code[] = {
    {"__wrapper__device_stub_", NULL, ORIGIN_RUNTIME},
    {"__nv_cudaEntityRegisterCallback", NULL, ORIGIN_RUNTIME},
    {NULL, "/include/crt/", ORIGIN_RUNTIME},
    {"thrust::", NULL, ORIGIN_NVIDIA},
    {"cub::", NULL, ORIGIN_NVIDIA},
    {NULL, "/include/cccl/", ORIGIN_NVIDIA},
    {NULL, "/include/thrust/", ORIGIN_NVIDIA},
    {NULL, "/include/cub/", ORIGIN_NVIDIA},
    {"__pyx_", NULL, ORIGIN_BINDING},
    {"__Pyx_", NULL, ORIGIN_BINDING},
    {"pybind11::", NULL, ORIGIN_BINDING},
    {"nanobind::", NULL, ORIGIN_BINDING},
    {"testing::internal::", NULL, ORIGIN_SYSTEM},
    {"testing::Test", NULL, ORIGIN_SYSTEM},
    {"testing::UnitTest::", NULL, ORIGIN_SYSTEM},
    {"__static_initialization_and_destruction", NULL, ORIGIN_SYSTEM},
    {"__do_global_dtors", NULL, ORIGIN_SYSTEM},
    /* Ours, which `pip install --target` puts outside site-packages. */
    {NULL, "/ctxsan/_shim.py", ORIGIN_PACKAGE},
    {NULL, "/ctxsan/plugin/recorder.py", ORIGIN_PACKAGE},
    /* What frameworks generate while they run. */
    {NULL, "/torchinductor_", ORIGIN_PACKAGE},
    {NULL, "/torch_compile_cache/", ORIGIN_PACKAGE},
    {NULL, "<eval_with_key>", ORIGIN_PACKAGE},
    {NULL, "/__triton_launcher.", ORIGIN_PACKAGE},
    {NULL, "/.triton/cache/", ORIGIN_PACKAGE},
};

/* Packages that run the user's code: what called them is of no interest. */
static const char *const runners[] = {"-packages/_pytest/",   "-packages/pytest/",
                                      "-packages/pluggy/",    "-packages/xdist/",
                                      "-packages/execnet/",   "-packages/IPython/",
                                      "-packages/ipykernel/", "/multiprocessing/spawn.py"};

static const char *const library_prefixes[] = {"cublas",   "cudnn",    "cufft",  "curand",
                                               "cusolver", "cusparse", "cudss",  "cutensor",
                                               "nccl",     "nvjpeg",   "cuFile", "custatevec"};

static enum origin by_rules(const struct code_rule *rules, size_t count, const char *function,
                            const char *path, enum origin otherwise) {
    for (const struct code_rule *rule = rules; rule < rules + count; rule++)
        if (rule->function_prefix ? function && starts_with(function, rule->function_prefix)
                                  : path && strstr(path, rule->path_part))
            return rule->origin;
    return otherwise;
}

static enum origin judge(const struct frame *frame) {
    if (frame->python || !origin_is_caller(frame->origin) || !frame->function)
        return frame->origin;
    if (origin_is_runtime_symbol(frame->function) ||
        (frame->symbol && !frame->inlined && origin_is_runtime_symbol(frame->symbol)))
        return ORIGIN_RUNTIME;
    if (!strcmp(frame->function, "_start"))
        return ORIGIN_SYSTEM;
    return by_rules(toolchain_code, COUNT_OF(toolchain_code), frame->function, frame->path,
                    frame->origin);
}

/* A static runtime's insides may have no symbols. They are the nameless frames that its named
 * ones call. */
void stack_judge_origins(struct stack *stack) {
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

static bool has_prefix_and_capital(const char *name, const char *prefix) {
    return starts_with(name, prefix) && isupper((unsigned char)name[strlen(prefix)]);
}

static bool is_library_function(const char *name) {
    for (size_t i = 0; i < COUNT_OF(library_prefixes); i++)
        if (has_prefix_and_capital(name, library_prefixes[i]))
            return true;
    return false;
}

bool frame_is_api(const struct frame *frame) {
    const char *name = frame->python ? NULL : frame->function;
    return name && (has_prefix_and_capital(name, "cuda") || is_library_function(name));
}

static bool is_device_stub(const struct frame *frame) {
    return !frame->python && frame->function && strstr(frame->function, "__device_stub_");
}

/* nvcc gives a kernel a host function of the same name and line, which only calls its stub. That
 * line is where the kernel is defined, not where it was launched. */
static bool is_host_side_of(const struct frame *frame, const struct frame *stub) {
    if (frame->python || !frame->function || !is_device_stub(stub))
        return false;
    const char *name = bare_name(frame->function), *own = strstr(stub->function, "__device_stub_");
    if (starts_with(own, "__device_stub__Z"))
        return strstr(own, pool_format("%zu%s", strlen(name), name));
    return strstr(stub->function, "__wrapper__") &&
           !strcmp(bare_name(own + strlen("__device_stub_")), name);
}

static void refine_frames(struct stack *stack) {
    for (size_t i = 0; i < stack->entries.count; i++) {
        struct stack_entry *entry = &stack->entries.items[i];
        const struct frame *frame = entry->frame;
        const char *path = frame->file ? frame->file : frame->binary ? frame->binary->path : NULL;
        if (!origin_is_caller(entry->origin))
            continue;
        if (!frame->python && frame->path && strstr(frame->path, "/include/python3")) {
            entry->origin = ORIGIN_INTERPRETER;
        } else if (is_device_stub(frame)) {
            entry->origin = ORIGIN_RUNTIME;
        } else if (i && is_host_side_of(frame, entry[-1].frame)) {
            if (entry->origin == ORIGIN_USER)
                stack->kernel = frame->function;
            entry->origin = ORIGIN_RUNTIME;
        } else if (entry->origin == ORIGIN_USER) {
            entry->origin = by_rules(borrowed_code, COUNT_OF(borrowed_code), frame->function,
                                     frame->path ? frame->path : path, ORIGIN_USER);
        }
    }
}

/* A static cuBLAS is known by its public functions, and by the frames without lines below them. */
static void refine_static_libraries(struct stack *stack) {
    const struct binary *in_library_of = NULL;
    for (size_t i = stack->entries.count; i--;) {
        struct stack_entry *entry = &stack->entries.items[i];
        const struct frame *frame = entry->frame;
        if (frame->python || frame->line || entry->origin > ORIGIN_PACKAGE) {
            in_library_of = entry->origin > ORIGIN_PACKAGE ? in_library_of : NULL;
        } else if ((frame->function && is_library_function(frame->function)) ||
                   (in_library_of && frame->binary == in_library_of)) {
            entry->origin = ORIGIN_NVIDIA;
            in_library_of = frame->binary;
        }
    }
}

static bool is_runner(const struct frame *frame) {
    for (size_t i = 0; frame->python && i < COUNT_OF(runners); i++)
        if (strstr(frame->file, runners[i]))
            return true;
    return false;
}

static void refine_runners(struct stack *stack) {
    size_t end = stack->entries.count;
    while (end && !is_runner(stack->entries.items[end - 1].frame))
        end--;
    for (size_t i = 0; end && i < stack->entries.count; i++) {
        struct stack_entry *entry = &stack->entries.items[i];
        if (is_runner(entry->frame) || (i >= end && entry->frame->python))
            entry->origin = ORIGIN_INTERPRETER;
    }
}

void stack_refine_origins(struct stack *stack) {
    refine_frames(stack);
    refine_static_libraries(stack);
    refine_runners(stack);
}
