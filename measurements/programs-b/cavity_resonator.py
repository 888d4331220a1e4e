"""Rings a metal box that holds a dielectric, on a Yee grid in single precision, and listens at one point."""
import math
import sys

import numpy as np

# Each size: cells a side, steps
SIZES = {"small": (20, 400), "large": (112, 60)}


class YeeGrid:
    COURANT = 0.5

    def __init__(self, permittivity):
        self.gain = self.COURANT / permittivity
        self.e = np.zeros((3, *permittivity.shape), np.float32)
        self.h = np.zeros_like(self.e)

    def update_h(self):
        (ex, ey, ez), (hx, hy, hz), c = self.e, self.h, self.COURANT
        hx[:, :-1, :-1] -= c * (np.diff(ez, axis=1)[:, :, :-1] - np.diff(ey, axis=2)[:, :-1])
        hy[:-1, :, :-1] -= c * (np.diff(ex, axis=2)[:-1] - np.diff(ez, axis=0)[:, :, :-1])
        hz[:-1, :-1, :] -= c * (np.diff(ey, axis=0)[:, :-1] - np.diff(ex, axis=1)[:-1])

    def update_e(self):
        (ex, ey, ez), (hx, hy, hz) = self.e, self.h
        inner, gain = (slice(1, -1),) * 3, self.gain[1:-1, 1:-1, 1:-1]
        ex[inner] += gain * (hz[inner] - hz[1:-1, :-2, 1:-1] - hy[inner] + hy[1:-1, 1:-1, :-2])
        ey[inner] += gain * (hx[inner] - hx[1:-1, 1:-1, :-2] - hz[inner] + hz[:-2, 1:-1, 1:-1])
        ez[inner] += gain * (hy[inner] - hy[:-2, 1:-1, 1:-1] - hx[inner] + hx[1:-1, :-2, 1:-1])

    @property
    def energy(self):
        return float(np.sum(self.e**2 * (self.COURANT / self.gain)) + np.sum(self.h**2))


def setup(size):
    n, steps = SIZES[size]
    permittivity = np.ones((n, n, n), np.float32)
    permittivity[n // 4 : n // 2, n // 4 : -n // 4, :] = 9.8
    return permittivity, steps


def run(permittivity, steps):
    grid, middle = YeeGrid(permittivity), len(permittivity) // 2
    probe = np.empty(steps, np.float32)
    for t in range(steps):
        grid.update_h()
        grid.update_e()
        grid.e[2, middle, middle, middle] += (t - 20) * math.exp(-(((t - 20) / 6) ** 2))
        probe[t] = grid.e[2, middle + 3, middle, middle]
    return np.abs(np.fft.rfft(probe)), grid.energy


if __name__ == "__main__":
    spectrum, energy = run(*setup(sys.argv[1]))
    print(f"checksum {energy:.6e}")
