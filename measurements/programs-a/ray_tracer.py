"""Renders mirrored spheres with shadows; each bounce follows only the rays that hit something."""
import sys

import numpy as np

# Each size: pixels a side, spheres, frames
SIZES = {"small": (64, 6, 6), "large": (640, 10, 1)}
FAR, BOUNCES = 1e30, 3
LIGHT = np.array([5.0, 8.0, -6.0])


def unit(v):
    return v / np.sqrt((v * v).sum(axis=-1, keepdims=True))


def distance_to(sphere, origin, direction):
    offset = origin - sphere[:3]
    b = np.einsum("ij,ij->i", offset, direction)
    discriminant = b * b - (offset * offset).sum(axis=1) + sphere[3] ** 2
    t = -b - np.sqrt(np.maximum(discriminant, 0))
    return np.where((discriminant > 0) & (t > 1e-6), t, FAR)


def trace(spheres, origin, direction, depth):
    distances = np.stack([distance_to(s, origin, direction) for s in spheres])
    nearest, t = distances.argmin(axis=0), distances.min(axis=0)
    colour = np.full((len(origin), 3), 0.1)
    hit = t < FAR
    if not hit.any():
        return colour
    struck, incoming = spheres[nearest[hit]], direction[hit]
    point = origin[hit] + t[hit][:, None] * incoming
    normal = unit(point - struck[:, :3])
    point += 1e-4 * normal
    to_light = unit(LIGHT - point)
    lit = np.ones(len(point), dtype=bool)
    for s in spheres:
        lit &= distance_to(s, point, to_light) == FAR
    shade = struck[:, 4:] * (np.clip((normal * to_light).sum(axis=1), 0, 1) * lit)[:, None]
    if depth < BOUNCES:
        mirrored = incoming - 2 * (incoming * normal).sum(axis=1, keepdims=True) * normal
        shade += 0.4 * trace(spheres, point, mirrored, depth + 1)
    colour[hit] = shade
    return colour


def setup(size):
    pixels, count, frames = SIZES[size]
    rng = np.random.default_rng(103)
    spheres = rng.uniform([-2, -1, 2, 0.4, 0, 0, 0], [2, 1.5, 5, 0.9, 1, 1, 1], (count, 7))
    spheres[0, :4] = 0, -1001.5, 0, 1000
    return spheres, pixels, frames


def run(spheres, pixels, frames):
    x, y = np.meshgrid(np.linspace(-1, 1, pixels), np.linspace(1, -1, pixels))
    screen = np.column_stack([x.ravel(), y.ravel(), np.zeros(x.size)])
    film = []
    for frame in range(frames):
        eye = np.array([0.1 * frame, 0.2, -1.5])
        colour = trace(spheres, np.tile(eye, (len(screen), 1)), unit(screen - eye), 1)
        film.append((255 * np.clip(colour, 0, 1) ** 0.45).astype(np.uint8).reshape(pixels, pixels, 3))
    return film


if __name__ == "__main__":
    print(f"checksum {np.mean(run(*setup(sys.argv[1]))):.6e}")
