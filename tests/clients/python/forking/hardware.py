import ctypes

HAS_GPU = ctypes.CDLL("libcuda.so.1").cuInit(0) == 0  # line: init
