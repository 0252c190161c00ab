import torch

x = torch.ones(8, device="cuda") * 2
side = torch.cuda.Stream()
with torch.cuda.graph(torch.cuda.CUDAGraph()):  # @began
    y = x * 2
    side.wait_stream(torch.cuda.current_stream())  # @broke
    with torch.cuda.stream(side):
        x.mul_(2)
