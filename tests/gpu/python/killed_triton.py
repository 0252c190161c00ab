import torch
import triton
import triton.language as tl


@triton.jit
def fill(pointer, stride, BLOCK: tl.constexpr):
    tl.store(pointer + tl.arange(0, BLOCK).to(tl.int64) * stride, 1.0)  # @faulting


x = torch.zeros(128, device="cuda")
for stride in (1, 1 << 40):
    fill[(1,)](x, stride, BLOCK=128)  # @culprit
    print((x + 1).sum().item())
