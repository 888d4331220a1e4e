"""Maps an ore grade by ordinary kriging: a k-d tree finds the nearest samples, and small systems are solved in batches."""
import sys

import numpy as np
from scipy.spatial import KDTree

# Each size: samples, cells a side, neighbours, cells in a batch
SIZES = {"small": (500, 80, 8, 80), "large": (20000, 200, 24, 5000)}


class Spherical:
    def __init__(self, nugget, sill, reach):
        self.nugget, self.sill, self.reach = nugget, sill, reach

    def __call__(self, lag):
        h = np.minimum(lag / self.reach, 1.0)
        return (lag > 0) * self.nugget + self.sill * h * (1.5 - 0.5 * h * h)


class Kriging:
    def __init__(self, places, grades, variogram):
        self.places, self.grades, self.variogram = places, np.log(grades), variogram
        self.tree = KDTree(places)

    def predict(self, cells, k):
        lag, nearest = self.tree.query(cells, k)
        around = self.places[nearest]
        system = np.ones((len(cells), k + 1, k + 1))
        system[:, :k, :k] = self.variogram(np.linalg.norm(around[:, :, None] - around[:, None], axis=-1))
        system[:, k, k] = 0
        right = np.concatenate([self.variogram(lag), np.ones((len(cells), 1))], axis=1)
        weights = np.linalg.solve(system, right[..., None])[..., 0]
        variance = np.sum(weights * right, axis=1)
        return np.exp(np.sum(weights[:, :k] * self.grades[nearest], axis=1) + variance / 2), variance


def setup(size):
    samples, side, neighbours, batch = SIZES[size]
    rng = np.random.default_rng(206)
    places = rng.random((samples, 2))
    grades = np.exp(np.sin(7 * places[:, 0]) * np.cos(5 * places[:, 1]) + 0.2 * rng.standard_normal(samples))
    return places, grades, np.indices((side, side)).reshape(2, -1).T.copy() / side, neighbours, batch


def run(places, grades, cells, neighbours, batch):
    model = Kriging(places, grades, Spherical(nugget=0.04, sill=0.25, reach=0.3))
    parts = [model.predict(part, neighbours) for part in np.array_split(cells, len(cells) // batch)]
    return tuple(np.concatenate(column) for column in zip(*parts))


if __name__ == "__main__":
    grade, variance = run(*setup(sys.argv[1]))
    print(f"checksum {grade.sum():.6e}")
