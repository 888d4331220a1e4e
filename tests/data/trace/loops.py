"""Compiled loops whose trips only a run can tell, between eager calls and NumPy."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


@jax.jit
def settle(x, signs):
    x = lax.while_loop(lambda x: x.max() > 1, lambda x: x / 2, x)
    return lax.scan(lambda x, up: (lax.cond(up, jnp.exp, jnp.sin, x), x.sum()), x, signs)[1]


def solve(signs):
    total = 0.0
    for power in (5, 8):
        sums = settle(np.full(32, 2.0**power, np.float32), signs)
        total += float(jnp.tanh(sums).sum())
    return total


print(solve(np.arange(8) % 4 == 0))
