"""Trains a small network in PyTorch."""

import torch


def train(model, x, y):
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(6):
        loss = torch.nn.functional.mse_loss(model(x), y)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return loss.item()


torch.manual_seed(0)
layers = torch.nn.Sequential(torch.nn.Linear(16, 32), torch.nn.ReLU(), torch.nn.Linear(32, 1))
print(f"{train(layers, torch.randn(64, 16), torch.randn(64, 1)):.5f}")
