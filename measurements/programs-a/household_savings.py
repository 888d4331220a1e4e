"""The interest rate that clears a market of savers: bisection around value iteration in a while_loop."""
import sys

import jax
import jax.numpy as jnp
import numpy as np

# Each size: levels of wealth, levels of income, bisections
SIZES = {"small": (120, 5, 16), "large": (700, 9, 4)}
PATIENCE, TOLERANCE = 0.94, 1e-3


@jax.jit
def best_policy(rate, wealth, income, transition):
    spent = (1 + rate) * wealth[:, None, None] + income[None, :, None] - wealth[None, None, :]
    utility = jnp.where(spent > 0, jnp.log(jnp.maximum(spent, 1e-9)), -1e9)

    def choices(value):
        return utility + PATIENCE * (transition @ value.T)[None]

    def iterate(carry):
        value = choices(carry[0]).max(axis=2)
        return value, jnp.abs(value - carry[0]).max()

    value, _ = jax.lax.while_loop(lambda carry: carry[1] > TOLERANCE, iterate, (jnp.zeros(utility.shape[:2]), 1.0))
    return choices(value).argmax(axis=2)


@jax.jit
def savings(policy, wealth, transition):
    def year(people, _):
        return jnp.zeros_like(people).at[policy, jnp.arange(policy.shape[1])].add(people) @ transition, None

    people, _ = jax.lax.scan(year, jnp.full(policy.shape, 1 / policy.size), length=100)
    return people.sum(axis=1) @ wealth / people.sum()


def setup(size):
    levels, states, bisections = SIZES[size]
    near = np.exp(-1.5 * np.subtract.outer(np.arange(states), np.arange(states)) ** 2)
    arrays = np.linspace(0, 20, levels), np.exp(np.linspace(-1, 0.7, states)), near / near.sum(axis=1, keepdims=True)
    return (*(array.astype(np.float32) for array in arrays), bisections)


def run(wealth, income, transition, bisections):
    low, high = 0.0, 0.06
    for _ in range(bisections):
        rate = (low + high) / 2
        supply = savings(best_policy(rate, wealth, income, transition), wealth, transition)
        if supply > (0.33 / (rate + 0.08)) ** 1.5:
            high = rate
        else:
            low = rate
    return rate


if __name__ == "__main__":
    print(f"checksum {run(*setup(sys.argv[1])):.6e}")
