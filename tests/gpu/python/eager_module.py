"""Initialises CUDA when it is imported, as many libraries do."""
import torch

HAS_GPU = torch.cuda.is_available()  # @eager
