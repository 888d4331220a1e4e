"""The Ising model at a range of temperatures, by Metropolis sweeps over a checkerboard."""
import sys

import numpy as np

# Each size: spins a side, temperatures, sweeps
SIZES = {"small": (64, 6, 60), "large": (768, 6, 10)}


def neighbours(spins):
    return np.roll(spins, 1, 0) + np.roll(spins, -1, 0) + np.roll(spins, 1, 1) + np.roll(spins, -1, 1)


def sweep(spins, colours, beta, rng):
    for colour in colours:
        cost = 2 * spins * neighbours(spins)
        flip = (rng.random(spins.shape) < np.exp(-beta * cost.astype(np.float32))) & colour
        spins[flip] *= -1


def setup(size):
    n, count, sweeps = SIZES[size]
    return n, np.linspace(1.6, 3.4, count).tolist(), sweeps


def run(n, temperatures, sweeps, seed=0):
    rng = np.random.default_rng(seed)
    index = np.arange(n)
    black = (index[:, None] + index) % 2 == 0
    energy, magnetisation = [], []
    for temperature in temperatures:
        spins = np.ones((n, n), dtype=np.int8)
        e = m = 0.0
        for _ in range(sweeps):
            sweep(spins, (black, ~black), 1 / temperature, rng)
            e += -0.5 * (spins * neighbours(spins)).mean()
            m += abs(spins.mean())
        energy.append(float(e) / sweeps)
        magnetisation.append(float(m) / sweeps)
    return energy, magnetisation


if __name__ == "__main__":
    energy, magnetisation = run(*setup(sys.argv[1]))
    print(f"checksum {sum(energy):.6e}")
