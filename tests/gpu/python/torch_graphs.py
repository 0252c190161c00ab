import torch

values = torch.ones(32, 32, device="cuda")  # @opens
with torch.cuda.stream(torch.cuda.Stream()):
    values @ values
torch.cuda.synchronize()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    result = (values @ values).relu() + 1
for step in range(3):
    values.fill_(step)
    graph.replay()
    print(result.sum().item())
