import torch

print((torch.ones(64, 64, device="cuda") @ torch.ones(64, 64, device="cuda")).sum().item())
