import torch
from looking import look_soon

CYCLES = 5 * 10**9  # some three seconds


def step(values):
    torch.cuda._sleep(CYCLES)  # @slow
    return (values * 2).sum()


values = torch.ones(1024, device="cuda")
(values * 2).sum().item()  # loading a kernel waits too

looking = look_soon("item")
loss = step(values)
print(loss.item())  # @item
looking.join()

looking = look_soon("cpu")
step(values)
print(values.cpu().sum())  # @cpu
looking.join()
