"""Calibrates a rainfall-runoff model for many basins: gradients through a scan over days and a convolution."""
import sys
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.example_libraries import optimizers

# Each size: basins, days, steps
SIZES = {"small": (20, 365, 20), "large": (200, 730, 3)}
LOW, HIGH = np.float32([1, 50, 1, 0.01, 1, 0.5]), np.float32([8, 500, 5, 0.4, 4, 4])
start, update, params_of = optimizers.adam(0.05)


class Stores(NamedTuple):
    snow: jax.Array
    soil: jax.Array
    ground: jax.Array


def simulate(raw, rain, temp, taps=30):
    melt_rate, capacity, beta, k, shape, scale = LOW + (HIGH - LOW) * jax.nn.sigmoid(raw)

    def day(s, forcing):
        p, t = forcing
        cold = jax.nn.sigmoid(-2 * t)
        melt = jnp.minimum(s.snow, melt_rate * jax.nn.softplus(t))
        water = p * (1 - cold) + melt
        recharge = water * jnp.clip(s.soil / capacity, 1e-4, 1) ** beta
        soil = s.soil + water - recharge - 0.01 * s.soil
        flow = k * s.ground
        return Stores(s.snow + p * cold - melt, soil, s.ground + recharge - flow), flow

    _, flow = jax.lax.scan(day, Stores(jnp.zeros(()), capacity / 2, jnp.ones(())), (rain, temp))
    unit = jax.scipy.stats.gamma.pdf(jnp.arange(taps) + 0.5, shape, scale=scale)
    return jnp.convolve(flow, unit / unit.sum())[: len(rain)]


def misfit(raw, rain, temp, gauge):
    q = jax.vmap(simulate)(raw, rain, temp)
    return jnp.mean(jnp.sum((q - gauge) ** 2, 1) / jnp.var(gauge, 1) / gauge.shape[1])


@jax.jit
def step(i, state, data):
    loss, gradient = jax.value_and_grad(misfit)(params_of(state), *data)
    return update(i, gradient, state), loss


def setup(size):
    basins, days, steps = SIZES[size]
    rng, shape = np.random.default_rng(303), (basins, days)
    return (*(x.astype("f4") for x in (rng.gamma(0.5, 6, shape), rng.normal(6, 8, shape), rng.gamma(2, 1, shape))), steps)


def run(rain, temp, gauge, steps):
    data = tuple(map(jnp.asarray, (rain, temp, gauge)))
    state = start(jnp.zeros((len(rain), 6)))
    for i in range(steps):
        state, loss = step(i, state, data)
        if not np.isfinite(float(loss)):
            raise RuntimeError("diverged")
    return np.asarray(params_of(state))


if __name__ == "__main__":
    print(f"checksum {run(*setup(sys.argv[1])).sum():.6e}")
