import torch


@torch.compile
def wave(values):
    return (values.sin() ** 2 + values.cos() ** 2).sum()


print(round(wave(torch.arange(1024.0, device="cuda")).item()))  # @opens
