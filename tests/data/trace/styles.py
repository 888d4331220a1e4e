"""Python in many styles, whose results a trace must leave as they are."""

from __future__ import annotations

import asyncio
import collections
import copy
import dataclasses
import enum
import functools
import inspect
import math
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

Pair = collections.namedtuple("Pair", "a b")
square = lambda v: v**2


@dataclasses.dataclass
class Settings:
    size: int = 2 * 32
    angle: float = -math.pi


class Colour(enum.Enum):
    RED = 1 + len("x")
    BLUE = enum.auto()


class Base:
    def __init__(self, size):
        self.__state, self.count = np.zeros(size), 0

    def step(self):
        """One step."""
        self.__state += 1.0
        self.count += 1
        return self.__state

    def __add__(self, other):
        return float(self.__state.sum()) + other


class Child(Base):
    def step(self):
        return super().step() * 2


def pieces(a, rows):
    for start in range(0, len(a), rows):
        yield a[start : start + rows] * 2


def fft(x):
    if len(x) <= 8:
        return np.fft.fft(x)
    even, odd = fft(x[::2]), fft(x[1::2])
    turned = np.exp(-2j * np.pi * np.arange(len(x) // 2) / len(x)) * odd
    return np.concatenate([even + turned, even - turned])


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def depth(n):
    return n and 1 + depth(n - 1)


async def later(x):
    return [await asyncio.sleep(0, x + i) for i in range(2)]


def noisy(value, order):
    order.append(value)
    return value


def main():
    size = Settings().size
    a = np.random.default_rng(0).random((size, size))
    child = Child(size)
    print([child.step().sum() for _ in range(5)], child + 1, child.count)
    print(sum(piece.mean() for piece in pieces(a, 8)), abs(fft(a[0])).max())
    print(fibonacci(18), depth(900), Colour.BLUE.value, Pair.__module__)
    with ThreadPoolExecutor(2) as pool:
        print(list(pool.map(lambda shift: float(np.linalg.norm(a + shift)), range(4))))
    sums = {key: row.sum() for key, row in zip("ab", a) if row[0] >= 0}
    sums["a"] += 1
    if (mean := a.mean()) > 0 and 0 < mean < 1 or not mean:
        print(f"{mean:.3f} {size=}", sums, "%.2f" % a.trace())
    try:
        np.linalg.inv(np.zeros((3, 3)))
    except np.linalg.LinAlgError as error:
        print(error)
    z = np.ones(4)
    z.resize(6)
    z[[0, 1]] += 2
    z[z > 2] -= 1
    *_, last = z
    np.add.at(z, [0, 0], 1)
    print(z, last, [1, 2, 3][z.argmin() % 3], np.r_[z, 1].sum(), np.ma.masked_less(z, 1).mean())
    order, table = [], {0: 0}
    table[noisy(0, order)] = noisy(1, order)
    table[noisy(0, order)] += noisy(2, order)
    print(order, table, sorted(locals()), eval("size + 1"))
    print(inspect.getsource(fibonacci), Base.step.__doc__, __doc__, __name__, sys.argv[1:])
    print(asyncio.run(later(z))[1], square(copy.deepcopy(z)), np.array(["a", "b"])[0] + "c")
    print(functools.partial(np.sum, axis=0)(a)[0], np.vectorize(lambda q: q + 1)(z))
    print(np.einsum("ij,jk->ik", a, a)[0, 0], np.array([[1.0, 2], [3, 4]]) @ z[:2])


if __name__ == "__main__":
    main()
