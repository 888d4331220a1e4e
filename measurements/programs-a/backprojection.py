"""Computed tomography: ring removal and filtered back-projection of parallel-beam slices."""
import sys

import numpy as np

# Each size: detector pixels, angles, slices
SIZES = {"small": (48, 120, 8), "large": (512, 180, 2)}


def ramp_filter(sinogram):
    width = sinogram.shape[1]
    padded = np.pad(sinogram, ((0, 0), (0, width)))
    frequency = np.fft.rfftfreq(2 * width)
    response = frequency * (0.54 + 0.46 * np.cos(2 * np.pi * frequency))
    return np.fft.irfft(np.fft.rfft(padded, axis=1) * response, axis=1)[:, :width]


def back_project(filtered, angles):
    width = filtered.shape[1]
    detector = np.arange(width) - (width - 1) / 2
    image = np.zeros((width, width))
    for projection, theta in zip(filtered, angles):
        t = detector[None, :] * np.cos(theta) - detector[:, None] * np.sin(theta)
        image += np.interp(t, detector, projection, left=0.0, right=0.0)
    image[detector[:, None] ** 2 + detector[None, :] ** 2 > (width / 2) ** 2] = 0
    return image * np.pi / len(angles)


def setup(size):
    width, count, slices = SIZES[size]
    rng = np.random.default_rng(101)
    angles = np.linspace(0, np.pi, count, endpoint=False)
    t = np.linspace(-1, 1, width)
    depth = np.zeros((slices, count, width))
    for x, y, r in rng.uniform([-0.4, -0.4, 0.1], [0.4, 0.4, 0.4], (5, 3)):
        offset = t - (x * np.cos(angles) - y * np.sin(angles))[:, None]
        depth += np.sqrt(np.maximum(r**2 - offset**2, 0))
    flat = rng.normal(20000, 300, width)
    return rng.poisson(flat * np.exp(-depth)).astype(np.uint16), flat, angles


def run(counts, flat, angles):
    volume = []
    for raw in counts:
        sinogram = -np.log(np.clip(raw / flat, 1e-6, None))
        columns = sinogram.mean(axis=0)
        sinogram -= columns - np.convolve(columns, np.ones(5) / 5, mode="same")
        volume.append(back_project(ramp_filter(sinogram), angles))
    return np.stack(volume).astype(np.float32)


if __name__ == "__main__":
    print(f"checksum {run(*setup(sys.argv[1])).sum():.6e}")
