import torch


@torch.compile(mode="reduce-overhead")
def step(x):
    return (x.sin() + 1).sum()


x = torch.zeros(1024, device="cuda")
for _ in range(5):
    assert step(x).item() == 1024
