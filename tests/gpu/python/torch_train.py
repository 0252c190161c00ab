"""A training loop through cuDNN and cuBLAS, then cuFFT and cuSOLVER."""
import torch

torch.manual_seed(0)
torch.backends.cudnn.deterministic = True
layers = [torch.nn.Conv2d(3, 8, 3), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(288, 2)]
model = torch.nn.Sequential(*layers).cuda()  # @opens
optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
images = torch.randn(16, 3, 8, 8).cuda()
for _ in range(20):
    optimiser.zero_grad()
    loss = model(images).square().mean()
    loss.backward()
    optimiser.step()
print(f"{loss.item():.4f}")
print(f"{torch.fft.rfft(images).abs().mean().item():.3f}")
print(f"{torch.linalg.svdvals(images[0, 0])[0].item():.3f}")
