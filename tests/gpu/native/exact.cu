/* Three launches of one kernel with the same arguments, of which the second reads a bad index. */
#include <cstdio>

__device__ __forceinline__ float look_up(const float *table, long index) {
    return table[index]; /* @read */
}

__global__ void gather(float *table, const long *index) {
    table[0] = look_up(table, *index);
}

__global__ void set_index(long *index, long value) {
    *index = value;
}

int main() {
    float *table;
    long *index;
    cudaMalloc(&table, 4096);
    cudaMalloc(&index, sizeof *index);
    set_index<<<1, 1>>>(index, 1);
    gather<<<1, 1>>>(table, index);
    set_index<<<1, 1>>>(index, 1L << 40);
    gather<<<1, 1>>>(table, index); /* @twin */
    set_index<<<1, 1>>>(index, 2);
    gather<<<1, 1>>>(table, index);
    printf("%d\n", cudaDeviceSynchronize());
}
