"""relax.py POINTS STEPS: diffuses heat along a rod, and looks at the change on every step."""

import sys

import numpy as np


def relax(u, steps):
    for _ in range(steps):
        new = 0.5 * (u[2:] + u[:-2])
        if np.abs(new - u[1:-1]).max() < 1e-30:
            break
        u[1:-1] = new
    return u


if __name__ == "__main__":
    rod = np.random.default_rng(0).random(int(sys.argv[1]))
    print("sum", relax(rod, int(sys.argv[2])).sum())
