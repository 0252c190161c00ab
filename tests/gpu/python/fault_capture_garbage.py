"""The garbage collector finds an old object in the middle of a capture, and its destructor frees memory."""
import ctypes
import gc

import torch

driver = ctypes.CDLL("libcuda.so.1")


class Workspace:
    def __init__(self):
        self.address = ctypes.c_uint64()
        self.cycle = self
        assert driver.cuMemAlloc_v2(ctypes.byref(self.address), ctypes.c_size_t(1 << 24)) == 0

    def __del__(self):
        driver.cuMemFree_v2(self.address)  # @broke


gc.disable()
x = torch.ones(8, device="cuda") * 2
old = Workspace()
with torch.cuda.graph(torch.cuda.CUDAGraph()):  # @began
    del old
    gc.collect()  # @collected
    y = x * 2  # @noticed
