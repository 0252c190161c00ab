/* No kernel's code runs. A few names stand for the kernels of tests/programs/common/kernels.c, and
 * do here what that PTX does on a GPU, given the same first argument. Any other does nothing. */
#include "tools/sim/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct behaviour {
    const char *name;
    CUresult (*run)(const struct work *work, CUcontext context);
    bool takes_time;
};

static CUresult check_access(CUdeviceptr address, size_t size) {
    if (address % size != 0)
        return CUDA_ERROR_MISALIGNED_ADDRESS;
    return allocation_holding(address, size) ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS;
}

static CUresult store_words(CUdeviceptr to, uint32_t value, size_t count) {
    CUresult fault = check_access(to, count * sizeof value);
    for (size_t i = 0; !fault && i < count; i++)
        ((uint32_t *)to)[i] = value;
    return fault;
}

static CUresult store(const struct work *work, CUcontext context) {
    (void)context;
    return store_words(work->argument, 1, 1);
}

static CUresult store4(const struct work *work, CUcontext context) {
    (void)context;
    return store_words(work->argument, 1, 4);
}

static CUresult store_gain(const struct work *work, CUcontext context) {
    const struct object *gain =
        object_named(GLOBAL, context->sharing, object_slot(work->function)->parent, "gain");
    return store_words(work->argument, gain ? *(const uint32_t *)gain->memory : 0, 1);
}

static CUresult look_up(const struct work *work, CUcontext context) {
    (void)context;
    return work->argument < 1000 ? CUDA_SUCCESS : CUDA_ERROR_ASSERT;
}

static CUresult need_flag(const struct work *work, CUcontext context) {
    (void)context;
    CUresult fault = check_access(work->argument, sizeof(uint32_t));
    return fault || *(const uint32_t *)work->argument ? fault : CUDA_ERROR_LAUNCH_FAILED;
}

static CUresult mark_sm(const struct work *work, CUcontext context) {
    CUdeviceptr first = work->argument + context->first_sm;
    if (!allocation_holding(first, context->sm_count))
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    memset((void *)first, 1, context->sm_count);
    return CUDA_SUCCESS;
}

static const struct behaviour behaviours[] = {
    {"store", store, false},     {"store4", store4, false},       {"store_gain", store_gain, false},
    {"look_up", look_up, false}, {"need_flag", need_flag, false}, {"mark_sm", mark_sm, false},
    {"busy", NULL, true},
};

/* A C++ kernel outside any namespace, such as _Z5storePj, counts by its plain name. */
const struct behaviour *behaviour_of(const char *name) {
    char plain[32];
    if (strncmp(name, "_Z", 2) == 0) {
        char *start;
        int length = (int)strtol(name + 2, &start, 10);
        snprintf(plain, sizeof plain, "%.*s", length, start);
        name = plain;
    }
    for (size_t i = 0; i < sizeof behaviours / sizeof *behaviours; i++)
        if (strcmp(behaviours[i].name, name) == 0)
            return &behaviours[i];
    return NULL;
}

void kernel_work(struct object *code, void **arguments, void **extra, struct work *work) {
    *work = (struct work){.function = (CUfunction)code};
    if (!code->behaviour)
        return;
    const void *first = arguments ? arguments[0] : NULL;
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2)
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            first = extra[1];
    if (first)
        memcpy(&work->argument, first, sizeof work->argument);
    work->run = code->behaviour->run;
    work->nanoseconds = code->behaviour->takes_time ? work->argument : 0;
}
