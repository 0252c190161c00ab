import torch
import triton
import triton.language as tl


@triton.jit
def double(pointer, SIZE: tl.constexpr):
    places = pointer + tl.arange(0, SIZE)
    tl.store(places, 2 * tl.load(places))


values = torch.arange(8.0, device="cuda")  # @opens
double[(1,)](values, SIZE=8)
print(values.tolist())
