import cupy

fill = cupy.RawKernel(r"""
extern "C" __global__ void fill(float *x, long long stride) { x[threadIdx.x * stride] = 1; }
""", "fill")
x = cupy.zeros(32, cupy.float32)
for stride in (1, 1 << 40):
    fill((1,), (32,), (x, cupy.int64(stride)))  # @culprit
    print(float((x + 1).sum()))
