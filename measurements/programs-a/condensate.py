"""A stirred Bose-Einstein condensate: the Gross-Pitaevskii equation by split-step Fourier."""
import sys

import numpy as np

# Each size: points a side, steps
SIZES = {"small": (64, 400), "large": (512, 50)}
BOX, DT, COUPLING = 16.0, 1e-3, 300.0


def stirrer(x, y, t):
    cx, cy = 2.0 * np.cos(3 * t), 2.0 * np.sin(3 * t)
    return 30.0 * np.exp(-((x - cx) ** 2 + (y - cy) ** 2) / 0.5)


def setup(size):
    n, steps = SIZES[size]
    axis = np.linspace(-BOX / 2, BOX / 2, n, endpoint=False)
    psi = np.exp(-(axis[:, None] ** 2 + axis[None, :] ** 2) / 8).astype(complex)
    return psi / np.sqrt(np.sum(np.abs(psi) ** 2) * (BOX / n) ** 2), steps


def run(psi, steps):
    n = psi.shape[0]
    axis = np.linspace(-BOX / 2, BOX / 2, n, endpoint=False)
    x, y = np.meshgrid(axis, axis, indexing="ij")
    k = 2 * np.pi * np.fft.fftfreq(n, BOX / n)
    k2 = k[:, None] ** 2 + k[None, :] ** 2
    drift = np.exp(-0.5j * DT * k2)
    trap = 0.5 * (x**2 + y**2)
    kinetic = []
    for step in range(steps):
        potential = trap + stirrer(x, y, step * DT) + COUPLING * np.abs(psi) ** 2
        psi = psi * np.exp(-1j * DT * potential)
        spectrum = np.fft.fft2(psi)
        if step % 10 == 0:
            weight = spectrum.real**2 + spectrum.imag**2
            kinetic.append(float((k2 * weight).sum() / weight.sum()))
        psi = np.fft.ifft2(drift * spectrum)
    return np.abs(psi) ** 2, kinetic


if __name__ == "__main__":
    density, kinetic = run(*setup(sys.argv[1]))
    print(f"checksum {sum(kinetic):.6e}")
