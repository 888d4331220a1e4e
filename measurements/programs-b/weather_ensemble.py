"""Assimilates observations into the Lorenz-96 atmosphere with a localised ensemble Kalman filter."""
import sys
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, random
from jax.scipy.linalg import cho_factor, cho_solve

# Each size: variables, members, cycles
SIZES = {"small": (40, 20, 400), "large": (1600, 256, 16)}
FORCING, DT, NOISE, INFLATION = 8.0, 0.01, 0.5, 1.04


class Filter(NamedTuple):
    members: jax.Array
    key: jax.Array


def tendency(x):
    return (jnp.roll(x, -1, -1) - jnp.roll(x, 2, -1)) * jnp.roll(x, 1, -1) - x + FORCING


def heun(x, _):
    slope = tendency(x)
    return x + DT / 2 * (slope + tendency(x + DT * slope)), None


@jax.jit
def cycle(state, observed, stations, taper):
    members, _ = lax.scan(heun, state.members, length=5)
    mean = members.mean(0)
    spread = INFLATION * (members - mean)
    covariance = taper * (spread.T @ spread[:, stations]) / (len(members) - 1)
    key, draw = random.split(state.key)
    surprise = observed + NOISE * random.normal(draw, (len(members), len(observed))) - (mean + spread)[:, stations]
    factor = cho_factor(covariance[stations] + NOISE**2 * jnp.eye(len(observed)))
    members = mean + spread + (covariance @ cho_solve(factor, surprise.T)).T
    return Filter(members, key), members.std(0).mean()


def setup(size):
    n, members, cycles = SIZES[size]
    rng = np.random.default_rng(212)
    x, truth = rng.normal(2, 3, n), []
    start = x + rng.standard_normal((members, n))
    for _ in range(25 * cycles):
        x = x + DT / 5 * ((np.roll(x, -1) - np.roll(x, 2)) * np.roll(x, 1) - x + FORCING)
        truth.append(x[::2])
    apart = np.abs(np.arange(n)[:, None] - np.arange(0, n, 2))
    taper = np.exp(-((np.minimum(apart, n - apart) / 5) ** 2))
    observations = np.array(truth[24::25]) + NOISE * rng.standard_normal((cycles, n // 2))
    return start.astype("f4"), observations.astype("f4"), taper.astype("f4")


def run(members, observations, taper):
    state, taper = Filter(jnp.asarray(members), random.key(0)), jax.device_put(taper)
    stations, spreads = jnp.arange(0, members.shape[1], 2), []
    for observed in observations:
        state, spread = cycle(state, observed, stations, taper)
        spreads.append(spread.item())
    return spreads, np.asarray(state.members.mean(0))


if __name__ == "__main__":
    spreads, analysis = run(*setup(sys.argv[1]))
    print(f"checksum {sum(spreads):.6e}")
