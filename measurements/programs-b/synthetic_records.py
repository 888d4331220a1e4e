"""Learns to make synthetic table rows with a Wasserstein GAN, whose critic pays a gradient penalty."""
import sys

import torch
from torch import nn

# Each size: width, batch, rounds
SIZES = {"small": (32, 64, 15), "large": (512, 2048, 3)}
COLUMNS, NOISE, CRITIC_STEPS = 40, 32, 3


class Trainer:
    def __init__(self, maker, critic):
        self.maker, self.critic = maker, critic
        self.optimisers = {net: torch.optim.Adam(net.parameters(), 1e-4, betas=(0.5, 0.9)) for net in (maker, critic)}

    def descend(self, net, loss):
        self.optimisers[net].zero_grad()
        loss.backward()
        self.optimisers[net].step()
        return float(loss.detach())

    def fake(self, count):
        return self.maker(torch.randn(count, NOISE))

    def penalty(self, real, fake):
        between = torch.lerp(real, fake, torch.rand(len(real), 1)).requires_grad_()
        (slope,) = torch.autograd.grad(self.critic(between).sum(), between, create_graph=True)
        return (slope.norm(dim=1) - 1).square().mean()

    def round(self, table, batch):
        for _ in range(CRITIC_STEPS):
            real, fake = table[torch.randint(len(table), (batch,))], self.fake(batch).detach()
            gap = self.critic(fake).mean() - self.critic(real).mean()
            loss = self.descend(self.critic, gap + 10 * self.penalty(real, fake))
        self.descend(self.maker, -self.critic(self.fake(batch)).mean())
        return loss


def setup(size):
    width, batch, rounds = SIZES[size]
    torch.manual_seed(207)
    maker = nn.Sequential(
        nn.Linear(NOISE, width), nn.BatchNorm1d(width), nn.ReLU(),
        nn.Linear(width, width), nn.BatchNorm1d(width), nn.ReLU(), nn.Linear(width, COLUMNS),
    )
    critic = nn.Sequential(
        nn.Linear(COLUMNS, width), nn.LeakyReLU(0.2), nn.Dropout(0.3),
        nn.Linear(width, width), nn.LeakyReLU(0.2), nn.Dropout(0.3), nn.Linear(width, 1),
    )
    return maker, critic, torch.randn(20000, 8) @ torch.randn(8, COLUMNS) / 3, batch, rounds


def run(maker, critic, table, batch, rounds, seed=0):
    torch.manual_seed(seed)
    trainer = Trainer(maker, critic)
    losses = [trainer.round(table, batch) for _ in range(rounds)]
    with torch.no_grad():
        return losses, trainer.fake(5000).std(dim=0)


if __name__ == "__main__":
    losses, spread = run(*setup(sys.argv[1]))
    print(f"checksum {sum(losses):.6e}")
