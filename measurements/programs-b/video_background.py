"""Separates a video's still background from what moves, by robust PCA; only the shrinkage is jitted."""
import sys

import jax
import jax.numpy as jnp
import numpy as np

# Each size: pixels a side, frames, iterations
SIZES = {"small": (24, 30, 80), "large": (160, 200, 10)}
RANK = 10


@jax.jit
def shrink(x, by):
    return jnp.sign(x) * jnp.maximum(jnp.abs(x) - by, 0)


class RobustPCA:
    def __init__(self, video, probe):
        self.video, self.probe = video, probe
        self.moving = self.dual = jnp.zeros_like(video)
        self.weight = max(video.shape) ** -0.5
        self.step = 4 * float(jnp.abs(video).mean())

    def low_rank(self, matrix):
        basis, _ = jnp.linalg.qr(matrix @ self.probe)
        u, s, vt = jnp.linalg.svd(basis.T @ matrix, full_matrices=False)
        self.probe = vt.T
        return (basis @ u * shrink(s, self.step)) @ vt

    def __iter__(self):
        while True:
            self.still = self.low_rank(self.video - self.moving + self.dual)
            self.moving = shrink(self.video - self.still + self.dual, self.weight * self.step)
            left = self.video - self.still - self.moving
            self.dual += left
            yield float(jnp.linalg.norm(left))


def setup(size):
    side, frames, iterations = SIZES[size]
    rng = np.random.default_rng(214)
    video = rng.uniform(50, 150, (side, side, 1)) * np.linspace(0.9, 1.1, frames) + rng.normal(0, 2, (side, side, frames))
    for frame in range(frames):
        left = frame * (side - 6) // frames
        video[side // 3 : side // 2, left : left + 6, frame] = 250
    return video.reshape(-1, frames).astype(np.uint8), rng.standard_normal((frames, RANK), np.float32), iterations


def run(video, probe, iterations):
    solver = RobustPCA(jnp.asarray(video) / 255, jnp.asarray(probe))
    residuals = [residual for _, residual in zip(range(iterations), solver)]
    return np.asarray(solver.still[:, 0]), np.asarray((jnp.abs(solver.moving) > 0.1).sum(axis=0)), len(residuals)


if __name__ == "__main__":
    still, moving, count = run(*setup(sys.argv[1]))
    print(f"checksum {still.sum():.6e}")
