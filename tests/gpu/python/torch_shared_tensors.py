"""A DataLoader's worker makes its batches on the GPU, so they reach this process as IPC handles."""
import torch


class Batches(torch.utils.data.Dataset):
    def __len__(self):
        return 12

    def __getitem__(self, index):
        return torch.full((1 << 18 + index % 4,), float(index), device="cuda")


if __name__ == "__main__":
    loader = torch.utils.data.DataLoader(Batches(), batch_size=None, num_workers=1, multiprocessing_context="spawn")
    total = 0.0
    for batch in loader:
        total += batch.mean().item()
    assert total == sum(range(12)), total
