import cupy
import torch

GIB = 1 << 30


def build_index():
    free, _ = cupy.cuda.runtime.memGetInfo()
    table = cupy.zeros(free - 4 * GIB, dtype="u1")  # @table
    return int(table[0])


def load_model():
    return torch.empty(8 * GIB, dtype=torch.uint8, device="cuda")  # @model


warm_up = torch.ones(GIB, dtype=torch.uint8, device="cuda")
build_index()
load_model()
