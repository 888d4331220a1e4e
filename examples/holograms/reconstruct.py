"""Finds the depth at which each hologram of a plankton camera is sharpest.

Every frame is propagated to a stack of depths by the angular spectrum method.
"""

import argparse

import numpy as np
from numpy.typing import NDArray

WAVELENGTH = 0.66e-6
PITCH = 4.4e-6


def axial_wavenumbers(pixels: int) -> NDArray[np.float32]:
    frequency = np.fft.fftfreq(pixels, PITCH)
    lateral = frequency[:, None] ** 2 + frequency[None, :] ** 2
    excess = np.sqrt(WAVELENGTH**-2 - lateral) - 1 / WAVELENGTH
    return np.asarray(2 * np.pi * excess, dtype=np.float32)


def best_depths(frames: NDArray[np.float32], depths: list[float]) -> list[float]:
    wavenumbers = axial_wavenumbers(frames.shape[1])
    found = []
    for frame in frames:
        spectrum = np.fft.fft2(frame - frame.mean())
        sharpness = []
        for depth in depths:
            field = np.fft.ifft2(spectrum * np.exp(1j * depth * wavenumbers))
            edges = np.abs(np.diff(np.abs(field), axis=0))
            sharpness.append(float(edges.std() / edges.mean()))
        found.append(depths[sharpness.index(max(sharpness))])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=2)
    count = parser.parse_args().frames
    frames = np.random.default_rng(0).random((count, 1024, 1024), dtype=np.float32)
    print(best_depths(frames, [0.002 * step for step in range(1, 17)]))


if __name__ == "__main__":
    main()
