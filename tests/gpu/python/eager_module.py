"""Initialises CUDA when it is imported, as many libraries do."""
from cuda.bindings import driver

HAS_GPU = driver.cuInit(0)[0] == 0  # @eager
