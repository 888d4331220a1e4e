"""A genetic algorithm with random keys for a delivery round with deadlines."""
import sys

import numpy as np

# Each size: stops, population, generations
SIZES = {"small": (30, 200, 300), "large": (150, 6000, 30)}
ELITE, MUTATION = 0.1, 0.02


def cost_of(keys, travel, deadline):
    route = np.argsort(keys, axis=1)
    arrival = np.cumsum(travel[route[:, :-1], route[:, 1:]], axis=1)
    lateness = np.maximum(arrival - deadline[route[:, 1:]], 0)
    return arrival[:, -1] + 0.05 * lateness.sum(axis=1)


def tournament(cost, count, rng):
    rivals = rng.integers(0, len(cost), (count, 3))
    return rivals[np.arange(count), cost[rivals].argmin(axis=1)]


def setup(size):
    stops, population, generations = SIZES[size]
    rng = np.random.default_rng(105)
    return rng.random((stops, 2)), rng.uniform(0, 0.4 * stops, stops), population, generations


def run(places, deadline, population, generations, seed=0):
    rng = np.random.default_rng(seed)
    travel = np.hypot(places[:, None, 0] - places[:, 0], places[:, None, 1] - places[:, 1])
    keys = rng.random((population, len(places)))
    kept = int(ELITE * population)
    history = []
    for _ in range(generations):
        cost = cost_of(keys, travel, deadline)
        history.append(cost.mean().item())
        mothers = keys[tournament(cost, population - kept, rng)]
        fathers = keys[tournament(cost, population - kept, rng)]
        children = np.where(rng.random(mothers.shape) < 0.7, mothers, fathers)
        mutated = rng.random(children.shape) < MUTATION
        children[mutated] = rng.random(int(mutated.sum()))
        keys = np.vstack([keys[np.argsort(cost)[:kept]], children])
    return history


if __name__ == "__main__":
    print(f"checksum {run(*setup(sys.argv[1]))[-1]:.6e}")
