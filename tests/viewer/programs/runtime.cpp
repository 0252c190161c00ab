// Has the frames that nvcc and a static runtime put between a program and the driver. Its argument
// chooses a call, which fails as its pointer is not the GPU's; the second is how it then ends.
#include <cuda.h>

#include <cstdlib>
#include <string>

extern "C" {
static int libcudart_static_5d0f(void *pointer) {
    return cuMemsetD8((CUdeviceptr)pointer, 0, 4);
}

int cudaMemset_ptds(void *pointer) {
    return libcudart_static_5d0f(pointer);
}

int __cudaLaunchKernel(void *pointer) {
    return libcudart_static_5d0f(pointer);
}

void __cudaUnregisterFatBinary() {
    cuModuleUnload(nullptr);
}
}

void __device_stub__Z5plainPf(float *data) {
    __cudaLaunchKernel(data);
}

void plain(float *data) {
    __device_stub__Z5plainPf(data); /* defined */
}

namespace image {
template <class T> void __wrapper__device_stub_scale(T *&data) {
    __cudaLaunchKernel(data);
}

template <class T> void scale(T *data) {
    __wrapper__device_stub_scale(data);
}
} // namespace image

int main(int, char **arguments) {
    const std::string call = arguments[1], ending = arguments[2];
    float data[1];
    CUcontext context;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    atexit(__cudaUnregisterFatBinary);
    if (call == "memset")
        cudaMemset_ptds(data); /* memset */
    if (call == "plain")
        plain(data); /* plain */
    if (call == "plain")
        plain(data);
    if (call == "template")
        image::scale(data); /* template */
    if (ending == "abort")
        abort();
    exit(std::stoi(ending));
}
