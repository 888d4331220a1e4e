"""Trains a U-Net to mark water in satellite tiles, with a Dice loss and an average of the weights."""
import copy
import sys

import torch
import torch.nn.functional as F
from torch import nn

# Each size: channels, pixels, batch, steps
SIZES = {"small": (8, 32, 2, 10), "large": (32, 128, 6, 2)}
BANDS = 4


def double(inputs, outputs):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1), nn.GroupNorm(4, outputs), nn.SiLU(),
        nn.Conv2d(outputs, outputs, 3, padding=1), nn.GroupNorm(4, outputs), nn.SiLU(),
    )


class UNet(nn.Module):
    def __init__(self, c):
        super().__init__()
        self.down = nn.ModuleList([double(BANDS, c), double(c, 2 * c)])
        self.bottom = double(2 * c, 4 * c)
        self.grow = nn.ModuleList([nn.ConvTranspose2d(4 * c, 2 * c, 2, 2), nn.ConvTranspose2d(2 * c, c, 2, 2)])
        self.up = nn.ModuleList([double(4 * c, 2 * c), double(2 * c, c)])
        self.out = nn.Conv2d(c, 1, 1)

    def forward(self, x):
        skips = []
        for stage in self.down:
            skips.append(stage(x))
            x = F.avg_pool2d(skips[-1], 2)
        x = self.bottom(x)
        for grow, stage in zip(self.grow, self.up):
            x = stage(torch.cat([grow(x), skips.pop()], dim=1))
        return self.out(x)


def setup(size):
    channels, pixels, batch, steps = SIZES[size]
    torch.manual_seed(109)
    water = (F.interpolate(torch.randn(batch * steps, 1, 8, 8), size=pixels, mode="bilinear") > 0.3).float()
    return UNet(channels), water + torch.randn(len(water), BANDS, pixels, pixels), water, batch


def run(model, tiles, water, batch):
    average = copy.deepcopy(model).requires_grad_(False)
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-3)
    total = 0.0
    for step, (x, y) in enumerate(zip(tiles.split(batch), water.split(batch))):
        if step % 2:
            x, y = x.flip(3), y.flip(3)
        logits = model(x)
        p = logits.sigmoid()
        dice = 2 * (p * y).sum((1, 2, 3)) / ((p + y).sum((1, 2, 3)) + 1)
        loss = F.binary_cross_entropy_with_logits(logits, y) + 1 - dice.mean()
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        with torch.no_grad():
            for slow, fast in zip(average.parameters(), model.parameters()):
                slow.lerp_(fast, 0.1)
        total += loss.detach()
    return total, average(tiles[:batch]).sigmoid()


if __name__ == "__main__":
    total, mask = run(*setup(sys.argv[1]))
    print(f"checksum {total:.6e}")
