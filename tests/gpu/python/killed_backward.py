"""The index goes bad between the two passes, so that only the backward one faults."""
import torch

weights = torch.randn(100, 64, device="cuda", requires_grad=True)
index = torch.arange(32, device="cuda")
for step in range(2):
    loss = weights.index_select(0, index).square().sum()
    index.data[0] = 100_000 * step
    loss.backward()  # @culprit
    print(weights.grad.sum().item() > 0)
