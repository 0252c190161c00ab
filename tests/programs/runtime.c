/* The smallest program of the CUDA runtime. The runtime's headers are not needed for one call. */
#include <stdio.h>

int cudaGetDeviceCount(int *count);

int main(void) {
    int count = 0;
    int result = cudaGetDeviceCount(&count);
    printf("cudaGetDeviceCount -> %d, %d\n", result, count);
    return result != 0;
}
