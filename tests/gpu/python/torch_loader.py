"""Forked DataLoader workers and a pinning thread, after CUDA is in use."""
import torch

total = torch.zeros(4, device="cuda")  # @opens
data = torch.utils.data.TensorDataset(torch.arange(256.0).reshape(64, 4))
loader = torch.utils.data.DataLoader(data, batch_size=8, num_workers=2, pin_memory=True)
for _ in range(2):
    for (batch,) in loader:
        total += batch.cuda(non_blocking=True).sum(0)
print(total.tolist())
