"""Fits a radiance field to rays: a voxel grid of features, a small network, and volume rendering."""
import sys
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import nn


@dataclass
class Config:
    voxels: int
    width: int
    rays: int
    samples: int
    steps: int


SIZES = {"small": (8, 32, 32, 16, 40), "large": (48, 128, 2048, 64, 3)}
FEATURES, OCTAVES = 8, 4


class Field(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.grid = nn.Parameter(0.1 * torch.randn(1, FEATURES, *[config.voxels] * 3))
        self.register_buffer("octaves", torch.pi * 2.0 ** torch.arange(OCTAVES))
        self.net = nn.Sequential(
            nn.Linear(FEATURES + 6 * OCTAVES, config.width), nn.ReLU(),
            nn.Linear(config.width, config.width), nn.ReLU(), nn.Linear(config.width, 4),
        )

    def forward(self, points):
        features = F.grid_sample(self.grid, points[None, None], align_corners=True)[0, :, 0].permute(1, 2, 0)
        phases = (points.unsqueeze(-1) * self.octaves).flatten(-2)
        out = self.net(torch.cat([features, phases.sin(), phases.cos()], -1))
        return torch.sigmoid(out[..., :3]), F.softplus(out[..., 3])


def render(field, origins, directions, samples):
    depths = torch.linspace(0.0, 2.0, samples)
    colour, density = field(origins[:, None] + depths[:, None] * directions[:, None])
    opacity = 1 - torch.exp(-density * 2 / samples)
    clear = torch.cumprod(F.pad(1 - opacity[:, :-1] + 1e-10, (1, 0), value=1.0), dim=1)
    return torch.einsum("rs,rsc->rc", opacity * clear, colour)


def setup(size):
    config = Config(*SIZES[size])
    torch.manual_seed(208)
    origins = F.normalize(torch.randn(config.steps, config.rays, 3), dim=-1)
    directions = F.normalize(0.2 * torch.randn_like(origins) - origins, dim=-1)
    return Field(config), origins, directions, 0.5 + 0.4 * torch.sin(3 * origins), config


def run(field, origins, directions, pixels, config):
    groups = [{"params": [field.grid], "lr": 2e-2}, {"params": field.net.parameters(), "lr": 1e-3}]
    optimiser = torch.optim.Adam(groups)
    quality = torch.empty(config.steps)
    for step in range(config.steps):
        error = F.mse_loss(render(field, origins[step], directions[step], config.samples), pixels[step])
        roughness = sum(field.grid.diff(dim=axis).square().mean() for axis in (2, 3, 4))
        optimiser.zero_grad()
        (error + 0.01 * roughness).backward()
        optimiser.step()
        quality[step] = -10 * error.detach().log10()
    return quality


if __name__ == "__main__":
    print(f"checksum {run(*setup(sys.argv[1])).sum():.6e}")
