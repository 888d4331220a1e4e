"""Trains a neural cellular automaton to grow a pattern: convolutions, unrolled in time, inside one jitted epoch."""
import sys
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

# Each size: cells a side, hidden units, batch, epochs
SIZES = {"small": (8, 16, 1, 20), "large": (24, 48, 4, 2)}
CHANNELS, GROWTH, UPDATES = 12, 10, 4
convolve = partial(jax.lax.conv_general_dilated, window_strides=(1, 1), padding="SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))


def grow(params, cells, key):
    hidden = jax.nn.relu(convolve(cells, params["look"]) + params["bias"])
    awake = jax.random.bernoulli(key, 0.5, (*cells.shape[:3], 1))
    return cells + awake * jnp.tanh(hidden @ params["act"]), None


def misfit(params, cells, target, key):
    cells, _ = jax.lax.scan(partial(grow, params), cells, jax.random.split(key, GROWTH))
    return jnp.mean((cells[..., :3] - target) ** 2)


@jax.jit
def epoch(params, cells, target, key):
    def update(params, key):
        loss, grads = jax.value_and_grad(misfit)(params, cells, target, key)
        return jax.tree.map(lambda p, g: p - 2e-3 * g / (jnp.linalg.norm(g) + 1e-8), params, grads), loss

    return jax.lax.scan(update, params, jax.random.split(key, UPDATES))


def setup(size):
    side, hidden, batch, epochs = SIZES[size]
    rng = np.random.default_rng(213)
    params = {
        "look": 0.1 * rng.standard_normal((3, 3, CHANNELS, hidden), np.float32),
        "bias": np.full(hidden, 0.1, np.float32),
        "act": 0.01 * rng.standard_normal((hidden, CHANNELS), np.float32),
    }
    stripes = 0.5 + 0.5 * np.sin(np.arange(side)[:, None, None] + np.arange(side)[:, None] + np.arange(3))
    return params, 0.1 * rng.random((batch, side, side, CHANNELS), np.float32), stripes.astype(np.float32), epochs


def run(params, cells, target, epochs):
    params, cells, target = jax.device_put((params, cells, target))
    curve = []
    for key in jax.random.split(jax.random.PRNGKey(0), epochs):
        params, losses = epoch(params, cells, target, key)
        curve.extend(losses.tolist())
    return curve


if __name__ == "__main__":
    print(f"checksum {sum(run(*setup(sys.argv[1]))):.6e}")
