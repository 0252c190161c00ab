/* One fault for each check, planted on top of whatever the valid calls have left. */
#include "tests/programs/sequences/model.h"

#include <string.h>

static void destroy_while_current(void) {
    CUcontext context = model_create();
    model_push(context);
    model_destroy(context); /* @injected */
    model_pop();
}

static void context_leak(void) {
    model_create(); /* @injected */
    model_pop();
}

static void double_destroy(void) {
    CUcontext context = model_create();
    model_destroy(context);
    SHOW(cuCtxDestroy(context)); /* @injected */
}

static void invalid_destroy(void) {
    retain();
    SHOW(cuCtxDestroy(primary)); /* @injected */
    MUST(cuDevicePrimaryCtxRelease(0));
}

/* Valid calls use the first device only. */
static void over_release(void) {
    SHOW(cuDevicePrimaryCtxRelease(1)); /* @injected */
}

static void use_after_destroy(void) {
    CUcontext context = model_create();
    MUST(cuEventCreate(&event, 0));
    model_destroy(context);
    SHOW(cuEventQuery(event)); /* @injected */
}

static void unbalanced_pop(void) {
    model_empty();
    pop(); /* @injected */
}

static void no_context(void) {
    model_empty();
    work(); /* @injected */
}

static void wrong_context(void) {
    CUcontext first = model_create();
    MUST(cuEventCreate(&event, 0));
    CUcontext second = model_create();
    SHOW(cuEventRecord(event, NULL)); /* @injected */
    model_destroy(second);
    model_destroy(first);
}

void inject_fault(const char *check) {
    static const struct {
        const char *check;
        void (*inject)(void);
    } faults[] = {
        {"destroy-while-current", destroy_while_current},
        {"context-leak", context_leak},
        {"double-destroy", double_destroy},
        {"invalid-destroy", invalid_destroy},
        {"over-release", over_release},
        {"use-after-destroy", use_after_destroy},
        {"unbalanced-pop", unbalanced_pop},
        {"no-context", no_context},
        {"wrong-context", wrong_context},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        if (strcmp(faults[i].check, check) == 0)
            faults[i].inject();
}
