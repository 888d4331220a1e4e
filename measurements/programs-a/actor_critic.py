"""Reinforcement learning: an actor-critic balances poles that are simulated in NumPy."""
import sys

import numpy as np
import torch
from torch import nn

# Each size: poles, width, updates
SIZES = {"small": (8, 32, 10), "large": (1024, 256, 6)}
HORIZON, DISCOUNT, DT = 24, 0.98, 0.02


class Poles:
    def __init__(self, count):
        self.rng = np.random.default_rng(107)
        self.state = self.rng.uniform(-0.05, 0.05, (count, 4))

    def step(self, push):
        x, speed, angle, spin = self.state.T
        drive = (20.0 * push - 10.0 + 0.05 * spin**2 * np.sin(angle)) / 1.1
        torque = (9.8 * np.sin(angle) - np.cos(angle) * drive) / (0.667 - 0.045 * np.cos(angle) ** 2)
        self.state = self.state + DT * np.stack([speed, drive - 0.045 * torque, spin, torque], axis=1)
        fallen = (np.abs(x) > 2.4) | (np.abs(angle) > 0.21)
        self.state[fallen] = self.rng.uniform(-0.05, 0.05, (fallen.sum(), 4))
        return 1.0 - fallen


def setup(size):
    count, width, updates = SIZES[size]
    torch.manual_seed(107)
    net = nn.Sequential(nn.Linear(4, width), nn.Tanh(), nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 3))
    return net, count, updates


def run(net, count, updates, seed=0):
    torch.manual_seed(seed)
    poles = Poles(count)
    optimiser = torch.optim.RMSprop(net.parameters(), lr=3e-4)
    survival = []
    for _ in range(updates):
        steps = []
        for _ in range(HORIZON):
            out = net(torch.tensor(poles.state, dtype=torch.float32))
            policy = torch.distributions.Categorical(logits=out[:, :2])
            action = policy.sample()
            alive = torch.tensor(poles.step(action.numpy()), dtype=torch.float32)
            steps.append((policy.log_prob(action), policy.entropy(), out[:, 2], alive))
        log_prob, entropy, value, alive = (torch.stack(column) for column in zip(*steps))
        returns, future = [], value[-1].detach()
        for t in reversed(range(HORIZON)):
            future = alive[t] * (1 + DISCOUNT * future)
            returns.insert(0, future)
        advantage = torch.stack(returns) - value
        loss = (0.5 * advantage.pow(2) - log_prob * advantage.detach() - 0.01 * entropy).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        survival.append(alive.mean().item())
    return survival


if __name__ == "__main__":
    print(f"checksum {sum(run(*setup(sys.argv[1]))):.6e}")
