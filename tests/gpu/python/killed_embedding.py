"""A token that the embedding's table does not have, and eight more layers before anybody waits."""
import torch
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(1000, 256)
        self.layers = nn.ModuleList(nn.Linear(256, 256) for _ in range(8))

    def forward(self, tokens):
        x = self.embedding(tokens)  # @culprit
        for layer in self.layers:
            x = layer(x).relu()
        return x.sum()


model = Model().cuda()
batches = [torch.tensor([1, 2, 3, token] * 16).cuda() for token in (4, 1000)]
for tokens in batches:
    torch.cuda._sleep(100_000_000)  # as a real model's work would, so that the host runs ahead
    print(model(tokens).item())
