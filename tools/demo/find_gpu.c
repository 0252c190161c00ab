/* Prints the first GPU's name and exits 0, or prints why there is none and exits 1. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(cuInit) *init = driver ? dlsym(driver, "cuInit") : NULL;
    __typeof__(cuDeviceGetName) *get_name = driver ? dlsym(driver, "cuDeviceGetName") : NULL;
    if (!init || !get_name) {
        puts("no NVIDIA driver");
        return 1;
    }

    char name[256];
    CUresult result = init(0);
    if (result == CUDA_SUCCESS)
        result = get_name(name, sizeof name, 0);
    if (result != CUDA_SUCCESS) {
        printf("the driver gives error %d\n", result);
        return 1;
    }
    puts(name);
    return 0;
}
