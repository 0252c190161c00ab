"""PyTorch's cached memory dies in another library's reset."""
import os

import torch
from cuda.bindings import driver

values = torch.ones(8, device="cuda")  # @tensor
driver.cuDevicePrimaryCtxReset(0)  # @reset
try:
    print(values.cpu())  # @copy
except RuntimeError:
    print("the copy failed", flush=True)
os._exit(0)
