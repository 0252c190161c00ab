"""Short-lived threads that reach cuBLAS with no context, and streams of their own."""
import threading

import torch

ones = torch.ones(64, 64, device="cuda")  # @opens
sums = {}


def work(index):
    product = ones @ ones
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        sums[index] = (product * index).sum().item()


for wave in range(3):
    threads = [threading.Thread(target=work, args=(4 * wave + i,)) for i in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
print(sorted(sums.items()))
