"""Times a launch-bound training step on request, as calls.c does for driver calls."""
import sys
import time

import torch

STEPS = 10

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


for request in sys.stdin:
    steps(1)
    start = time.perf_counter_ns()
    steps(STEPS)
    print("=", (time.perf_counter_ns() - start) / STEPS, flush=True)
