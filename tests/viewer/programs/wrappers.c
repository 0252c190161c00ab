/* Built as a library with -DAS_LIBRARY, it stands for cuBLAS. Built as a program, it holds a
 * function that stands for a static CUDA runtime's, and leaks through each from two lines. */
#include "tests/viewer/programs/compat.h"

void cublasCreate_v2(void);

static void open_context(void) {
    CUcontext context;
    cuCtxCreate(&context, NULL, 0, 0);
    cuCtxPopCurrent(NULL);
}

#ifdef AS_LIBRARY
void cublasCreate_v2(void) {
    open_context();
}
#else
static void cudaSetDevice(void) {
    CUcontext context;
    cuCtxCreate(&context, NULL, 0, 0);
    cuCtxPopCurrent(NULL);
}

int main(void) {
    cuInit(0);
    cublasCreate_v2(); /* first handle */
    cublasCreate_v2(); /* second handle */
    cudaSetDevice();   /* runtime */
    open_context();
    open_context();
    return 0;
}
#endif
