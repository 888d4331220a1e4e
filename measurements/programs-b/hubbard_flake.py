"""Magnetism of a disordered lattice: the Hubbard model in a mean field, iterated to self-consistency."""
import sys
from typing import NamedTuple

import numpy as np
from numpy.linalg import eigh
from scipy.special import expit

# Each size: sites a side, repulsions, most iterations
SIZES = {"small": (6, 8, 30), "large": (26, 1, 7)}
TEMPERATURE, MIXING = 0.05, 0.5


class Spin(NamedTuple):
    levels: object
    orbitals: object

    def filling(self, potential):
        return expit((potential - self.levels) / TEMPERATURE)

    def density(self, potential):
        return np.square(self.orbitals) @ self.filling(potential)


def chemical_potential(spins, electrons):
    low, high = -10.0, 15.0
    while high - low > 1e-4:
        middle = (low + high) / 2
        low, high = (middle, high) if sum(s.filling(middle).sum() for s in spins) < electrons else (low, middle)
    return low


def converge(hopping, stagger, repulsion, limit):
    density = np.stack([0.5 + 0.2 * stagger, 0.5 - 0.2 * stagger])
    for _ in range(limit):
        spins = [Spin(*eigh(hopping + np.diag(repulsion * other))) for other in density[::-1]]
        potential = chemical_potential(spins, 0.95 * len(hopping))
        change = np.stack([s.density(potential) for s in spins]) - density
        density += MIXING * change
        if np.abs(change).max() < 1e-4:
            break
    return density[0] - density[1]


def setup(size):
    n, count, limit = SIZES[size]
    chain = -np.eye(n, k=1) - np.eye(n, k=-1)
    disorder = np.diag(np.random.default_rng(204).uniform(-0.5, 0.5, n * n))
    stagger = (-1.0) ** np.add.outer(np.arange(n), np.arange(n)).ravel()
    return np.kron(chain, np.eye(n)) + np.kron(np.eye(n), chain) + disorder, stagger, np.linspace(4, 2, count).tolist(), limit


def run(hopping, stagger, repulsions, limit):
    return np.stack([converge(hopping, stagger, u, limit) for u in repulsions])


if __name__ == "__main__":
    print(f"checksum {np.abs(run(*setup(sys.argv[1]))).sum():.6e}")
