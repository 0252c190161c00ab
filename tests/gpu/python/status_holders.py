import json
import os

os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True"

import cupy
import pynvml
import torch
import torch.distributed as dist
from looking import look

GIB = 1 << 30
pynvml.nvmlInit()
gpu = pynvml.nvmlDeviceGetHandleByIndex(0)


def used():
    return pynvml.nvmlDeviceGetMemoryInfo(gpu).used


at_start = used()
weights = torch.empty(9 * GIB, dtype=torch.uint8, device="cuda")  # @weights
scratch = torch.empty(6 * GIB, dtype=torch.uint8, device="cuda")
del scratch
torch.cuda.empty_cache()
activations = [torch.empty(GIB, dtype=torch.uint8, device="cuda") for _ in range(3)]
index = cupy.empty(6 * GIB, dtype="u1")  # @index
with cupy.cuda.using_allocator(cupy.cuda.malloc_async):
    frames = cupy.empty(2 * GIB, dtype="u1")
square = torch.ones(512, 512, device="cuda")
total = (square @ square).sum()
torch.cuda.synchronize()

before_nccl = used()
dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1, device_id=total.device)
dist.all_reduce(total)
torch.cuda.synchronize()

look("holders")
print(json.dumps({"lost": used() - at_start, "nccl": used() - before_nccl,
                  "torch": torch.cuda.memory_reserved(),
                  "cupy": cupy.get_default_memory_pool().total_bytes() + frames.nbytes}))
dist.destroy_process_group()
