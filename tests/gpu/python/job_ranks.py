"""For torchrun: every rank leaks a context on the one GPU."""
import torch
import torch.distributed as dist
from cuda.bindings import driver

dist.init_process_group("gloo")
total = torch.ones(1, device="cuda").cpu()  # @opens
dist.all_reduce(total)
driver.cuCtxCreate(None, 0, 0)  # @leak
driver.cuCtxPopCurrent()
dist.destroy_process_group()
