#include "tests/programs/common/exercise.h"

#include "tests/programs/common/program.h"
#include "tools/sim/driver_api.h"

#include <string.h>

static const struct {
    const char *name, *symbol;
    int version;
} exports[] = {
#define FUNCTION(name, suffix, version) {#name, #name #suffix, version},
#include "tools/sim/functions.def"
#undef FUNCTION
};

static void *(*find_function)(const char *name, int version, bool per_thread);
static int wanted_version;

int export_index(const char *name, int version, bool per_thread) {
    int best = -1;
    for (int i = 0; i < (int)(sizeof exports / sizeof *exports); i++)
        if (strcmp(exports[i].name, name) == 0 && exports[i].version <= version &&
            (per_thread || !strstr(exports[i].symbol, "_pt")))
            best = i;
    return best;
}
const char *export_symbol(int index) {
    return exports[index].symbol;
}

/* A function that is newer than the wanted version is asked for in its first form. */
static void *find(const char *name, bool per_thread) {
    int version = wanted_version;
    while (export_index(name, version, false) < 0)
        version += 10;
    void *function = find_function(name, per_thread && version < 7000 ? 7000 : version, per_thread);
    must_succeed(name, !function);
    return function;
}

#define CALL(name, ...) ((__typeof__(name) *)find(#name, false))(__VA_ARGS__)

static CUcontext create(void) {
    CUcontext context;
    void *function = find("cuCtxCreate", false);
    if (wanted_version >= 12050)
        MUST(((__typeof__(cuCtxCreate_v4) *)function)(&context, NULL, 0, 0));
    else if (wanted_version >= 11040)
        MUST(((__typeof__(cuCtxCreate_v3) *)function)(&context, NULL, 0, 0, 0));
    else
        MUST(((__typeof__(cuCtxCreate_v2) *)function)(&context, 0, 0));
    return context;
}

static void exercise_created(void) {
    CUcontext context = create();
    SHOW(CALL(cuCtxAttach, &context, 0));
    SHOW(CALL(cuCtxDetach, context));
    SHOW(CALL(cuCtxDetach, context));

    context = create();
    SHOW(CALL(cuCtxPopCurrent, &context));
    SHOW(CALL(cuCtxPushCurrent, context));
    SHOW(CALL(cuCtxSetCurrent, NULL));
    SHOW(CALL(cuCtxDestroy, context));
    SHOW(CALL(cuCtxDestroy, context));     /* @again */
    SHOW(CALL(cuCtxPopCurrent, &context)); /* @popped */
}

static void exercise_primary(void) {
    CUcontext primary;
    SHOW(CALL(cuDevicePrimaryCtxRetain, &primary, 0));
    SHOW(CALL(cuDevicePrimaryCtxRetain, &primary, 0));
    SHOW(CALL(cuDevicePrimaryCtxRelease, 0));
    SHOW(CALL(cuDevicePrimaryCtxReset, 0));
}

static void exercise_green(void) {
    CUdevResource all, part;
    CUdevResourceDesc descriptor;
    CUgreenCtx green;
    CUcontext view;
    unsigned groups = 1;
    MUST(CALL(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM));
    MUST(CALL(cuDevSmResourceSplitByCount, &part, &groups, &all, NULL, 0, 16));
    MUST(CALL(cuDevResourceGenerateDesc, &descriptor, &part, 1));
    SHOW(CALL(cuGreenCtxCreate, &green, descriptor, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    SHOW(CALL(cuCtxFromGreenCtx, &view, green));
    SHOW(CALL(cuCtxSetCurrent, view));
    SHOW(CALL(cuCtxSetCurrent, NULL));
    SHOW(CALL(cuGreenCtxDestroy, green));
}

void exercise(void *(*finder)(const char *name, int version, bool per_thread), int version) {
    find_function = finder;
    wanted_version = version;
    MUST(CALL(cuInit, 0));
    exercise_created();
    exercise_green();
    exercise_primary();

    CUresult (*synchronize)(CUstream) = find("cuStreamSynchronize", true);
    SHOW(synchronize(NULL)); /* @per_thread */
}
