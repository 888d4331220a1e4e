"""Estimates depth from stereo pairs: a cost volume of learnt features, 3-D convolutions, and a refinement at full size."""
import sys

import torch
import torch.nn.functional as F
from torch import nn

# Each size: channels, height, disparities, batch, pairs
SIZES = {"small": (8, 32, 6, 1, 30), "large": (32, 256, 24, 4, 8)}


class Stereo(nn.Module):
    def __init__(self, c, disparities):
        super().__init__()
        self.disparities = disparities
        self.features = nn.Sequential(
            nn.Conv2d(3, c, 5, 2, 2), nn.GroupNorm(4, c), nn.LeakyReLU(0.2),
            nn.Conv2d(c, c, 3, 2, 1), nn.GroupNorm(4, c), nn.LeakyReLU(0.2), nn.Conv2d(c, c, 1),
        )
        self.smooth = nn.Sequential(nn.Conv3d(c, c // 2, 3, padding=1), nn.ReLU(), nn.Conv3d(c // 2, 1, 3, padding=1))
        self.refine = nn.Sequential(
            nn.Conv2d(4, c, 3, padding=1), nn.ReLU(), nn.Conv2d(c, c, 3, padding=2, dilation=2, groups=c), nn.Conv2d(c, 1, 1)
        )

    def forward(self, left, right):
        ours, theirs = self.features(left), self.features(right)
        volume = torch.stack([(ours - theirs.roll(d, -1)).abs() for d in range(self.disparities)], dim=2)
        belief = F.softmin(self.smooth(volume).squeeze(1), dim=1)
        coarse = (belief * torch.arange(self.disparities).view(1, -1, 1, 1)).sum(1, keepdim=True)
        full = 4 * F.interpolate(coarse, scale_factor=4, mode="bilinear")
        return F.relu(full + self.refine(torch.cat([full, left], 1)))


def setup(size):
    c, height, disparities, batch, pairs = SIZES[size]
    torch.manual_seed(305)
    left = torch.randint(256, (pairs, 3, height, 2 * height), dtype=torch.uint8)
    return Stereo(c, disparities).eval(), left, left.roll(-8, -1), batch


@torch.no_grad()
def run(network, left, right, batch):
    maps = [network(a / 255, b / 255) for a, b in zip(left.split(batch), right.split(batch))]
    return 100 / torch.cat(maps).clamp(min=0.5)


if __name__ == "__main__":
    print(f"checksum {run(*setup(sys.argv[1])).mean():.6e}")
