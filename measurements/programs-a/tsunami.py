"""A tsunami over a shelving sea bed: shallow-water equations in a fori_loop, read at tide gauges."""
import sys
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

# Each size: cells a side, readings, steps between them
SIZES = {"small": (48, 100, 40), "large": (768, 12, 25)}
GRAVITY, DX, DT, DRAG = 9.81, 1000.0, 2.0, 2.5e-3


def step(depth, state):
    eta, u, v, crest = state
    column = depth + eta
    friction = 1 / (1 + DT * DRAG * jnp.sqrt(u * u + v * v) / column)
    u = friction * (u - DT * GRAVITY * (jnp.roll(eta, -1, 0) - eta) / DX)
    v = friction * (v - DT * GRAVITY * (jnp.roll(eta, -1, 1) - eta) / DX)
    u, v = u.at[-1, :].set(0.0), v.at[:, -1].set(0.0)
    east, north = column * u, column * v
    eta = eta - DT * (east - jnp.roll(east, 1, 0) + north - jnp.roll(north, 1, 1)) / DX
    return eta, u, v, jnp.maximum(crest, eta)


@partial(jax.jit, static_argnames="steps")
def advance(depth, state, steps):
    return jax.lax.fori_loop(0, steps, lambda _, s: step(depth, s), state)


def setup(size):
    n, readings, steps = SIZES[size]
    x, y = np.meshgrid(np.linspace(0, 1, n), np.linspace(0, 1, n), indexing="ij")
    depth = 4000 - 3800 * x**2 + 100 * np.sin(9 * y)
    uplift = 2 * np.exp(-((x - 0.3) ** 2 + (y - 0.5) ** 2) / 0.004)
    return depth.astype(np.float32), uplift.astype(np.float32), readings, steps


def run(depth, uplift, readings, steps):
    depth, eta = jnp.asarray(depth), jnp.asarray(uplift)
    state = eta, jnp.zeros_like(eta), jnp.zeros_like(eta), eta
    gauges = []
    for _ in range(readings):
        state = advance(depth, state, steps)
        gauges.append(np.asarray(state[0][len(eta) // 3, ::8]))
    return np.array(gauges), np.asarray(state[3])


if __name__ == "__main__":
    gauges, crest = run(*setup(sys.argv[1]))
    print(f"checksum {crest.sum():.6e}")
