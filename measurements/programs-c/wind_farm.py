"""Moves the turbines of a wind farm apart, one trial at a time, by the yearly yield under Gaussian wakes."""
import sys

import numpy as np

# Each size: turbines, wind directions, trials
SIZES = {"small": (16, 24, 150), "large": (160, 72, 8)}
DIAMETER, THRUST, GROWTH = 130.0, 0.8, 0.035


class Site:
    def __init__(self, rose):
        self.rose = rose / rose.sum()
        angles = np.linspace(0, 2 * np.pi, len(rose), endpoint=False)
        self.along = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        self.across = np.stack([-np.sin(angles), np.cos(angles)], axis=1)
        self.speeds = np.linspace(3, 25, rose.shape[1])
        self.power = np.clip((self.speeds - 3) / 8, 0, 1) ** 3

    def yields(self, layout):
        down, side = self.along @ layout.T, self.across @ layout.T
        x = down[:, :, None] - down[:, None, :]
        y = side[:, :, None] - side[:, None, :]
        width = GROWTH * np.maximum(x, 0) + DIAMETER / np.sqrt(8)
        centre = 1 - np.sqrt(1 - THRUST / (8 * (width / DIAMETER) ** 2))
        deficit = np.where(x > 1, centre * np.exp(-0.5 * (y / width) ** 2), 0)
        felt = (1 - np.linalg.norm(deficit, axis=2))[:, :, None] * self.speeds
        return np.einsum("dts,ds->t", np.interp(felt, self.speeds, self.power), self.rose)


def setup(size):
    turbines, directions, trials = SIZES[size]
    rng = np.random.default_rng(304)
    side = 600 * np.sqrt(turbines)
    return rng.uniform(0, side, (turbines, 2)), rng.random((directions, 23)), rng.normal(0, 200, (trials, 2)), float(side)


def run(layout, rose, moves, side):
    site = Site(rose)
    best = site.yields(layout)
    for move in moves:
        trial = layout.copy()
        trial[best.argmin()] += move
        trial = np.clip(trial, 0, side)
        found = site.yields(trial)
        if found.sum() > best.sum():
            layout, best = trial, found
    return layout, best


if __name__ == "__main__":
    print(f"checksum {run(*setup(sys.argv[1]))[1].sum():.6e}")
