"""Times a launch-bound training step on request, as calls.c does for driver calls."""
import ctypes
import sys
import time

import torch

STEPS = 5
PROFILED_STEPS = 600

layers = [part for _ in range(16) for part in (torch.nn.Linear(64, 64), torch.nn.GELU())]
model = torch.nn.Sequential(*layers).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
batch = torch.randn(32, 64, device="cuda")


def steps(count):
    for _ in range(count):
        optimiser.zero_grad()
        model(batch).square().mean().backward()
        optimiser.step()
    torch.cuda.synchronize()


def profile():
    sampler = ctypes.CDLL(sys.argv[1])
    with torch.autograd.set_multithreading_enabled(False):  # only this thread is sampled
        steps(1)
        sampler.sampler_start()
        steps(PROFILED_STEPS)
        sampler.sampler_stop()


for request in sys.stdin:
    if request == "profile\n":
        profile()
    steps(1)
    start = time.perf_counter_ns()
    steps(STEPS)
    print("=", (time.perf_counter_ns() - start) / STEPS, flush=True)
