"""A worker puts a CUDA tensor on a queue, and is gone before the tensor is taken."""
import torch


def produce(queue):
    queue.put(torch.ones(1 << 20, device="cuda"))  # @exported


if __name__ == "__main__":
    spawn = torch.multiprocessing.get_context("spawn")
    queue = spawn.SimpleQueue()
    worker = spawn.Process(target=produce, args=(queue,))
    worker.start()
    torch.ones(1, device="cuda")
    worker.join()
    queue.get()  # @opened
