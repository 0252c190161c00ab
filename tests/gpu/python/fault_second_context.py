import torch
from cuda.bindings import driver

print(torch.ones(4, device="cuda").sum().item())  # @primary
error, context = driver.cuCtxCreate(None, 0, 0)  # @created
assert error == driver.CUresult.CUDA_SUCCESS, error
driver.cuCtxDestroy(context)
