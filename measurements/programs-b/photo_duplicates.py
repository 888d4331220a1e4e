"""Finds near-duplicate photographs: a mobile network of depthwise convolutions embeds them, in inference only."""
import sys

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

# Each size: channels, pixels, batch, photographs
SIZES = {"small": (8, 32, 1, 40), "large": (24, 160, 32, 128)}


class Inverted(nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        wide = 4 * inputs
        self.expand = nn.Sequential(
            nn.Conv2d(inputs, wide, 1, bias=False), nn.BatchNorm2d(wide), nn.Hardswish(),
            nn.Conv2d(wide, wide, 3, stride, 1, groups=wide, bias=False), nn.BatchNorm2d(wide), nn.ReLU6(),
        )
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(wide, wide, 1), nn.Hardsigmoid())
        self.project = nn.Sequential(nn.Conv2d(wide, outputs, 1, bias=False), nn.BatchNorm2d(outputs))

    def forward(self, x):
        wide = self.expand(x)
        y = self.project(wide * self.gate(wide))
        return x + y if x.shape == y.shape else y


class Index:
    def __init__(self, network, pixels):
        self.network, self.pixels, self.rows = network.eval(), pixels, []

    @torch.inference_mode()
    def add(self, photos):
        x = F.interpolate(photos.permute(0, 3, 1, 2) / 127.5 - 1, size=self.pixels, mode="bilinear")
        self.rows.append(F.normalize(self.network(x).amax(dim=(2, 3))))

    def closest(self):
        rows = torch.cat(self.rows)
        return (rows @ rows.T).fill_diagonal_(-1).max(dim=1).values


def setup(size):
    c, pixels, batch, count = SIZES[size]
    torch.manual_seed(211)
    plan = [(c, c, 1), (c, 2 * c, 2), (2 * c, 2 * c, 1), (2 * c, 4 * c, 2), (4 * c, 4 * c, 1), (4 * c, 8 * c, 2)]
    network = nn.Sequential(nn.Conv2d(3, c, 3, 2, 1), *(Inverted(*row) for row in plan))
    side = 5 * pixels // 4
    return network, TensorDataset(torch.randint(256, (count, side, side, 3), dtype=torch.uint8)), pixels, batch


def run(network, album, pixels, batch):
    index = Index(network, pixels)
    for (photos,) in DataLoader(album, batch_size=batch):
        index.add(photos)
    return index.closest()


if __name__ == "__main__":
    print(f"checksum {run(*setup(sys.argv[1])).sum():.6e}")
