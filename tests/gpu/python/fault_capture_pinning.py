"""A DataLoader's pin-memory thread prepares the next batch in the middle of a capture."""
import multiprocessing
import threading

import torch

capturing, pinned = multiprocessing.Event(), threading.Event()


class Batch:
    def __init__(self, size):
        self.size = size

    def pin_memory(self):
        try:
            return torch.zeros(self.size).pin_memory()  # @broke
        finally:
            pinned.set()


class Batches(torch.utils.data.Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, index):
        if index == 1:
            capturing.wait(20)
        return Batch(1 << 20 + index)


def unchanged(batch):
    return batch


batches = iter(torch.utils.data.DataLoader(Batches(), batch_size=None, collate_fn=unchanged, num_workers=1,
                                           pin_memory=True, multiprocessing_context="fork"))
x = next(batches).to("cuda", non_blocking=True)
x * 2
pinned.clear()
with torch.cuda.graph(torch.cuda.CUDAGraph()):  # @began
    capturing.set()
    pinned.wait(20)
    y = x * 2
