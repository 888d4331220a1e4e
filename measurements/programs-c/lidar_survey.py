"""Registers lidar scans by point-to-plane ICP, and grids them into an elevation model."""
import logging
import sys
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from scipy.stats import binned_statistic_2d

# Each size: points in a scan, neighbours, steps, cells a side
SIZES = {"small": (2000, 12, 8, 20), "large": (60000, 12, 6, 200)}
log = logging.getLogger(__name__)


@dataclass
class Cloud:
    points: np.ndarray

    def estimate_normals(self, k):
        self.tree = KDTree(self.points)
        _, idx = self.tree.query(self.points, k=k)
        nb = self.points[idx]
        nb = nb - nb.mean(axis=1, keepdims=True)
        cov = np.einsum("nki,nkj->nij", nb, nb) / k
        w, v = np.linalg.eigh(cov)
        self.normals = v[:, :, 0] * np.sign(v[:, 2:3, 0])
        self.roughness = w[:, 0] / w.sum(axis=1)


def align(source, target, steps):
    moved = source.points.copy()
    for step in range(steps):
        dist, idx = target.tree.query(moved)
        keep = dist < np.percentile(dist, 90)
        p, q, n = moved[keep], target.points[idx[keep]], target.normals[idx[keep]]
        A = np.hstack([np.cross(p, n), n])
        b = np.sum((q - p) * n, axis=1)
        x, *_ = np.linalg.lstsq(A, b, rcond=None)
        R = Rotation.from_rotvec(x[:3]).as_matrix()
        moved = moved @ R.T + x[3:]
        log.debug("step %d rms %.4f", step, np.sqrt(np.mean(b**2)))
        if np.linalg.norm(x) < 1e-9:
            break
    return moved


def elevation(points, cells):
    z = binned_statistic_2d(points[:, 0], points[:, 1], points[:, 2], "mean", bins=cells).statistic
    z = np.nan_to_num(z, nan=float(np.nanmean(z)))
    z = ndimage.median_filter(z, size=3)
    gy, gx = np.gradient(z)
    return z, np.degrees(np.arctan(np.hypot(gx, gy)))


def setup(size):
    points, neighbours, steps, cells = SIZES[size]
    rng = np.random.default_rng(301)
    x, y = rng.uniform(-50, 50, (2, 3, points))
    z = 3 * np.sin(x / 7) * np.cos(y / 5) + rng.normal(0, 0.02, x.shape)
    return np.stack([x, y, z], -1) + np.arange(3)[:, None, None] * [0.3, -0.2, 0.1], neighbours, steps, cells


def run(scans, neighbours, steps, cells):
    reference, *others = [Cloud(scan) for scan in scans]
    reference.estimate_normals(neighbours)
    return elevation(np.vstack([reference.points] + [align(cloud, reference, steps) for cloud in others]), cells)


if __name__ == "__main__":
    print(f"checksum {run(*setup(sys.argv[1]))[1].mean():.6e}")
