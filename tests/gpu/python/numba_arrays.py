"""Numba's contexts, arrays and streams, on two threads. It compiles nothing, since Numba's
compiler works with few versions of NumPy."""
import threading

import numpy
from numba import cuda

values = cuda.to_device(numpy.arange(8.0))  # @opens
copy = cuda.device_array_like(values)


def work():
    stream = cuda.stream()
    copy.copy_to_device(values, stream=stream)
    stream.synchronize()


thread = threading.Thread(target=work)
thread.start()
thread.join()
print(copy.copy_to_host())
