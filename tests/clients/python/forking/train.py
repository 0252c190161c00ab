"""Forks a worker, unaware that an import has initialised CUDA."""

import ctypes
import multiprocessing

import augment  # line: import


def load_batch():
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    cuda.cuInit(0)
    result = cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)  # line: use
    print("worker:", f"CUDA error {result}" if result else augment.BACKEND)


if __name__ == "__main__":
    worker = multiprocessing.get_context("fork").Process(target=load_batch)
    worker.start()  # line: fork
    worker.join()
