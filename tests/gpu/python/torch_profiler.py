"""With an argument, it also writes its trace there."""
import sys

import torch

with torch.profiler.profile() as profile:
    values = torch.ones(256, 256, device="cuda")  # @opens
    total = (values @ values).sum().item()
kernels = [event for event in profile.events() if event.device_type.name == "CUDA"]
print(total, "kernels recorded:", len(kernels) > 1)
if sys.argv[1:]:
    profile.export_chrome_trace(sys.argv[1])
