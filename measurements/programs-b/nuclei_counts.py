"""Counts and measures the nuclei in micrographs, through a pipeline of scipy.ndimage steps."""
import sys
from functools import reduce

import numpy as np
from scipy import ndimage as ndi

# Each size: pixels a side, images
SIZES = {"small": (96, 40), "large": (1024, 4)}


def despeckle(image):
    return ndi.median_filter(image, size=3).astype(np.float32)


def flatten(image):
    return image - ndi.uniform_filter(image, size=41)


def smooth(image):
    return ndi.gaussian_filter(image, sigma=1.5)


def otsu(image):
    counts, edges = np.histogram(image, bins=128)
    below = np.cumsum(counts)[:-1] / image.size
    moment = np.cumsum(counts * edges[:-1]) / image.size
    return edges[np.argmax((moment[-1] * below - moment[:-1]) ** 2 / (below * (1 - below) + 1e-12)) + 1]


def measure(raw):
    image = reduce(lambda value, step: step(value), (despeckle, flatten, smooth), raw)
    mask = ndi.binary_dilation(ndi.binary_erosion(image > otsu(image)))
    labels, count = ndi.label(mask)
    area = np.bincount(labels.ravel())[1:]
    brightness = np.bincount(labels.ravel(), weights=image.ravel())[1:] / area
    edges = np.hypot(ndi.sobel(image, axis=0), ndi.sobel(image, axis=1))
    peaks = (ndi.maximum_filter(image, size=7) == image) & mask
    return [int(count), int(peaks.sum()), float(np.median(area)), float(brightness.mean()), float(edges[mask].mean())]


def setup(size):
    pixels, count = SIZES[size]
    rng = np.random.default_rng(203)
    centres = (rng.random((count, pixels, pixels), np.float32) < 1e-3).astype(np.float32)
    glow = 60000 * ndi.gaussian_filter(centres, (0, 3, 3))
    return ((400 + glow + 40 * rng.standard_normal(glow.shape, np.float32)).astype(np.uint16),)


def run(plate):
    return [measure(image) for image in plate]


if __name__ == "__main__":
    print(f"checksum {np.sum(run(*setup(sys.argv[1]))):.6e}")
