/* Ordinary runtime programs, for the wording of their reports. */
/* Links: -lcublas */
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <cstring>

namespace image {
template <class T> __global__ void scale(T *data) {
    data[threadIdx.x] *= 2;
}
} // namespace image

static int multiply_and_reset(float *data) {
    const float one = 1;
    cublasHandle_t handle;
    return cublasCreate(&handle) ||
           cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, data, 4, data, 4, &one,
                       data + 64, 4) ||
           cudaDeviceSynchronize() || cublasDestroy(handle) || cudaFree(data) || cudaDeviceReset();
}

int main(int, char **arguments) {
    float *data;
    if (cudaMalloc(&data, 4096) || cudaMemset(data, 0, 4096))
        return 2;
    if (!strcmp(arguments[1], "healthy"))
        return multiply_and_reset(data);
    image::scale<<<1, 4096>>>(data); // @too_wide
    return cudaGetLastError() != cudaSuccess;
}
