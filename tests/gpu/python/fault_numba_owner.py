import numpy
from numba import cuda

print(cuda.to_device(numpy.arange(4)).copy_to_host())  # @opens
cuda.close()  # @close
