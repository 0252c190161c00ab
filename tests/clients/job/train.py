"""One rank of a job. It trains on its own GPU, but its watchdog thread asks GPU 0 for memory."""

import ctypes
import os
import sys
import threading

cuda = ctypes.CDLL("libcuda.so.1")


def watch_memory(device):
    context, free, total = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_size_t()
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)  # line: watchdog
    cuda.cuCtxSetCurrent(context)
    assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0


def train(device):
    context, batch = ctypes.c_void_p(), ctypes.c_uint64()
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
    cuda.cuCtxSetCurrent(context)
    assert cuda.cuMemAlloc_v2(ctypes.byref(batch), ctypes.c_size_t(4)) == 0
    assert cuda.cuMemcpyHtoD_v2(batch, b"data", ctypes.c_size_t(4)) == 0
    assert cuda.cuMemFree_v2(batch) == 0


local_rank = int(os.environ.get("OMPI_COMM_WORLD_LOCAL_RANK") or os.environ["MPI_LOCALRANKID"])
assert cuda.cuInit(0) == 0
watchdog = threading.Thread(target=watch_memory, args=[local_rank if "--fixed" in sys.argv else 0])
watchdog.start()
train(local_rank)
watchdog.join()
