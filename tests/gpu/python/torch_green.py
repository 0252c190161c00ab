import torch

values = torch.ones(64, 64, device="cuda", requires_grad=True)  # @opens
green = torch.cuda.green_contexts.GreenContext.create(num_sms=16, device_id=0)  # @opens
for _ in range(2):
    green.set_context()
    total = (values @ values).sum()
    green.pop_context()
    print(total.item())
(values * 2).sum().backward()
print(values.grad.sum().item())
