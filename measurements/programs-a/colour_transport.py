"""Gives one photograph the palette of another by entropic optimal transport, with no autograd."""
import math
import sys

import torch

# Each size: colours, pixels, iterations at each blur
SIZES = {"small": (128, 4096, 150), "large": (2048, 65536, 20)}
BLURS = (0.1, 0.03, 0.01)


def sinkhorn(cost, limit):
    f, g = torch.zeros(cost.shape[0]), torch.zeros(cost.shape[1])
    log_mass = -math.log(len(f))
    for blur in BLURS:
        for iteration in range(limit):
            previous = f
            f = -blur * torch.logsumexp((g[None, :] - cost) / blur + log_mass, dim=1)
            g = -blur * torch.logsumexp((f[:, None] - cost) / blur + log_mass, dim=0)
            if iteration % 5 == 4 and (f - previous).abs().max() < 1e-6:
                break
    return torch.softmax((g[None, :] - cost) / BLURS[-1], dim=1)


def setup(size):
    colours, pixels, limit = SIZES[size]
    torch.manual_seed(110)
    return (255 * torch.rand(pixels, 3) ** 2).byte(), (255 * torch.rand(pixels, 3).sqrt()).byte(), colours, limit


def run(photo, model, colours, limit):
    photo, model = photo.float() / 255, model.float() / 255
    ours, theirs = photo[:: len(photo) // colours], model[:: len(model) // colours]
    shift = sinkhorn(torch.cdist(ours, theirs) ** 2, limit) @ theirs - ours
    parts = [part + shift[torch.cdist(part, ours).argmin(dim=1)] for part in photo.split(2048)]
    return (255 * torch.cat(parts).clamp(0, 1)).round().byte()


if __name__ == "__main__":
    print(f"checksum {run(*setup(sys.argv[1])).float().mean():.6e}")
