"""Gradient descent in JAX."""

import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def step(w, x):
    return w - 0.01 * jax.grad(lambda v: jnp.sum(jnp.tanh(x @ v) ** 2))(w)


def descend(x):
    w = jnp.ones(x.shape[1])
    for _ in range(7):
        w = step(w, x)
    return float(w.sum())


print(f"{descend(np.random.default_rng(0).random((64, 8), dtype=np.float32)):.5f}")
