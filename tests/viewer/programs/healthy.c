/* Does what correct programs do: creates and destroys a context, and keeps the primary for good. */
#include "tests/viewer/programs/compat.h"

#include <stddef.h>

int main(void) {
    CUcontext context;
    cuInit(0);
    cuCtxCreate(&context, NULL, 0, 0);
    cuCtxDestroy(context);
    return (int)cuDevicePrimaryCtxRetain(&context, 0);
}
