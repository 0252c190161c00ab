import torch

x = torch.ones(8, device="cuda")
(x * 2).sum().item()
with torch.cuda.graph(torch.cuda.CUDAGraph()):  # @began
    y = x * 2
    if y.sum().item() > 0:  # @broke
        y += 1
