/* Destroys a context again from two places that the symbol table cannot name. */
#include "tests/viewer/programs/compat.h"

#include <stddef.h>

static inline __attribute__((always_inline)) void close_again(CUcontext context) {
    cuCtxDestroy(context);
}

int main(void) {
    CUcontext context;
    cuInit(0);
    cuCtxCreate(&context, NULL, 0, 0);
    cuCtxPopCurrent(NULL);
    cuCtxDestroy(context);
    close_again(context);
    cuCtxDestroy(context);
    return 0;
}
