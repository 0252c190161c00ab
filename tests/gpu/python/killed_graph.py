"""A graph that was captured with a good index is replayed with a bad one."""
import torch

table = torch.randn(100, 64, device="cuda")
index = torch.arange(32, device="cuda")
(table.index_select(0, index) * 2).relu().sum()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    doubled = table * 2
    rows = doubled.index_select(0, index)  # @culprit
    total = rows.relu().sum()
for step in range(2):
    index[0] = 100_000 * step
    graph.replay()  # @replayed
    print(total.item() > 0)
