import multiprocessing

import eager_module  # @import
import torch


def work():
    try:
        torch.zeros(1, device="cuda")  # @worker
    except RuntimeError:
        print("the worker failed", eager_module.HAS_GPU)


worker = multiprocessing.get_context("fork").Process(target=work)
worker.start()
worker.join()
