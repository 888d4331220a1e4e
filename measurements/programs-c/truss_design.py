"""Sizes the bars of a cantilever truss by optimality criteria: a jitted solve, and a bisection in a while_loop."""
import sys

import jax
import jax.numpy as jnp
import numpy as np

# Each size: nodes along, nodes across, iterations
SIZES = {"small": (10, 4, 15), "large": (60, 24, 6)}


@jax.jit
@jax.value_and_grad
def compliance(areas, freedoms, directions, lengths, supports, load):
    blocks = (areas / lengths)[:, None, None] * directions[:, :, None] * directions[:, None, :]
    stiffness = jnp.diag(supports).at[freedoms[:, :, None], freedoms[:, None, :]].add(blocks)
    return load @ jax.scipy.linalg.solve(stiffness, load, assume_a="pos")


@jax.jit
def resized(areas, slope, lengths, volume):
    def trial(price):
        return jnp.clip(areas * jnp.sqrt(jnp.maximum(-slope, 0) / (price * lengths)), jnp.maximum(0.8 * areas, 0.05), 1.2 * areas)

    def halve(bounds):
        middle = jnp.sqrt(bounds[0] * bounds[1])
        heavy = trial(middle) @ lengths > volume
        return jnp.where(heavy, middle, bounds[0]), jnp.where(heavy, bounds[1], middle)

    return trial(jax.lax.while_loop(lambda b: b[1] > 1.001 * b[0], halve, (1e-6, 1e6))[1])


def setup(size):
    along, across, iterations = SIZES[size]
    node = np.arange(along * across).reshape(along, across)
    ends = [(node[:-1], node[1:]), (node[:, :-1], node[:, 1:]), (node[:-1, :-1], node[1:, 1:]), (node[:-1, 1:], node[1:, :-1])]
    bars = np.concatenate([np.stack([a.ravel(), b.ravel()], 1) for a, b in ends])
    spans = np.diff(np.stack(np.divmod(bars, across), -1), axis=1)[:, 0]
    lengths = np.linalg.norm(spans, axis=1)
    directions = np.hstack([-spans, spans]) / lengths[:, None]
    supports, load = np.zeros((2, 2 * node.size), "f4")
    supports[: 2 * across], load[-1] = 1e3, 1
    freedoms = (2 * bars[:, :, None] + np.arange(2)).reshape(-1, 4).astype("i4")
    return freedoms, directions.astype("f4"), lengths.astype("f4"), supports, load, iterations


def run(freedoms, directions, lengths, supports, load, iterations):
    freedoms, directions, lengths, supports, load = map(jnp.asarray, (freedoms, directions, lengths, supports, load))
    areas, history = jnp.ones_like(lengths), []
    volume = lengths.sum()
    for _ in range(iterations):
        value, slope = compliance(areas, freedoms, directions, lengths, supports, load)
        before, areas = areas, resized(areas, slope, lengths, volume)
        history.append(value.item())
        if jnp.abs(areas - before).max() < 1e-3:
            break
    return history, np.asarray(areas)


if __name__ == "__main__":
    print(f"checksum {sum(run(*setup(sys.argv[1]))[0]):.6e}")
