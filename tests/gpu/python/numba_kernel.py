import threading

import numpy
from numba import cuda

values = cuda.to_device(numpy.arange(8.0))  # @opens


@cuda.jit
def double(array):
    array[cuda.grid(1)] *= 2


double[1, 8](values)
thread = threading.Thread(target=lambda: double[1, 8](values))
thread.start()
thread.join()
print(values.copy_to_host())
