"""The garbage collector finds an old object in the middle of a capture, and its destructor frees memory."""
import gc

import torch


class Workspace:
    def __init__(self):
        self.memory = torch.ones(1 << 24, device="cuda")
        self.cycle = self

    def __del__(self):
        torch.cuda.synchronize()  # @broke


gc.disable()
x = torch.ones(8, device="cuda") * 2
old = Workspace()
with torch.cuda.graph(torch.cuda.CUDAGraph()):  # @began
    del old
    gc.collect()  # @collected
    y = x * 2
