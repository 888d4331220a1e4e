"""Plans drones' thrusts around obstacles by differentiating through a Runge-Kutta simulation."""
import sys

import jax
import jax.numpy as jnp
import numpy as np

# Each size: drones, obstacles, horizon, updates
SIZES = {"small": (2, 4, 60, 150), "large": (1024, 32, 80, 20)}
DT = 0.05


def dynamics(state, thrust):
    _, _, tilt, vx, vy, spin = state
    lift = 9.81 + thrust[0] + thrust[1]
    return jnp.array([vx, vy, spin, -lift * jnp.sin(tilt), lift * jnp.cos(tilt) - 9.81, thrust[0] - thrust[1] - spin])


def flight_cost(thrusts, goal, obstacles):
    def step(state, thrust):
        k1 = dynamics(state, thrust)
        k2 = dynamics(state + 0.5 * DT * k1, thrust)
        state = state + DT * k2
        return state, state[:2]

    end, path = jax.lax.scan(step, jnp.zeros(6), thrusts)
    gaps = jnp.sum((path[:, None] - obstacles) ** 2, axis=-1)
    return jnp.sum((end[:2] - goal) ** 2) + jnp.exp(-4 * gaps).sum() * DT + 0.01 * jnp.sum(thrusts**2)


@jax.jit
def improve(thrusts, moments, count, goals, obstacles):
    costs, slope = jax.vmap(jax.value_and_grad(flight_cost), (0, 0, None))(thrusts, goals, obstacles)
    first, second = 0.9 * moments[0] + 0.1 * slope, 0.99 * moments[1] + 0.01 * slope**2
    change = first / (1 - 0.9**count) / (jnp.sqrt(second / (1 - 0.99**count)) + 1e-6)
    return jnp.clip(thrusts - 0.003 * change, -3, 3), (first, second), costs.mean()


def setup(size):
    drones, obstacles, horizon, updates = SIZES[size]
    rng = np.random.default_rng(111)
    return rng.uniform(2, 4, (drones, 2)).astype("f4"), rng.uniform(1, 3, (obstacles, 2)).astype("f4"), horizon, updates


def run(goals, obstacles, horizon, updates):
    thrusts = jnp.zeros((len(goals), horizon, 2))
    moments, history = (thrusts, thrusts), []
    for count in range(1, updates + 1):
        thrusts, moments, cost = improve(thrusts, moments, count, goals, obstacles)
        history.append(cost)
    return np.asarray(thrusts), np.array(jax.device_get(history))


if __name__ == "__main__":
    thrusts, history = run(*setup(sys.argv[1]))
    print(f"checksum {history[-1]:.6e}")
