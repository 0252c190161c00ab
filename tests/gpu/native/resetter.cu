/* A second library, with its own copy of the runtime. */
#include <cuda_runtime.h>

extern "C" int resetter_shut_down(void) {
    int result = cudaDeviceReset(); /* @resetter */
    asm volatile("");               /* no tail call, so that this frame is on the stack */
    return result;
}

extern "C" int resetter_use_device(void) {
    int device = 0;
    cudaGetDevice(&device);
    cudaSetDevice(device); /* @set-device */
    return cudaFree(0);
}
