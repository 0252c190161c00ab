/* Leaks three contexts from one line of an inlined function. Tests edit copies of it. */
#include "tests/viewer/programs/compat.h"

static inline __attribute__((always_inline)) void open_client(void) {
    CUcontext context;
    /* room for another fault */
    cuCtxCreate(&context, NULL, 0, 0); /* leak */
    cuCtxPopCurrent(NULL);
}

static __attribute__((noinline)) void serve(void) {
    for (int client = 0; client < 3; client++)
        open_client(); /* inlined call */
}

int main(void) {
    cuInit(0);
    serve(); /* outer call */
    return 0;
}
