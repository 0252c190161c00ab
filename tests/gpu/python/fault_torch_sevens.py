"""A tensor outlives a reset, and the next kernel reads whatever lies at its address."""
import ctypes
import os
import sys

import torch

sevens = torch.full((1024,), 7.0, device="cuda")  # @tensor
(sevens + 1).cpu()
if sys.argv[1] == "library":
    ctypes.CDLL(sys.argv[2]).resetter_shut_down()
else:
    ctypes.CDLL(f"libcudart.so.{torch.version.cuda.split('.')[0]}").cudaDeviceReset()  # @reset
if sys.argv[1] == "last":
    sys.exit()
try:
    print((sevens + 1)[0].item(), flush=True)  # @sum
except RuntimeError as error:
    print(str(error).splitlines()[0], flush=True)
os._exit(0)
