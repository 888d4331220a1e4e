"""Numba kernels for measurements/operations."""

import math

from .registry import Array, Buffers, Launch, Scalars, accumulate, columns, each, port, rows


def add_kernel(x: Array, y: Array, z: Array) -> None:
    for i in each(x.size):
        z[i] = x[i] + y[i]


@port("add", z="n")
def add(launch: Launch, a: Buffers, p: Scalars) -> None:
    launch(add_kernel, (p["n"],), a["x"], a["y"], a["z"])


def chain_kernel(x: Array, y: Array, z: Array) -> None:
    for i in each(x.size):
        a = x[i] * y[i]
        b, c = a + x[i], a - y[i]
        z[i] = (b * c + a) * (b - c)


@port("chain", z="n")
def chain(launch: Launch, a: Buffers, p: Scalars) -> None:
    launch(chain_kernel, (p["n"],), a["x"], a["y"], a["z"])


def cos_kernel(x: Array, y: Array) -> None:
    for i in each(x.size):
        y[i] = math.cos(x[i])


@port("cos", y="n")
def cos(launch: Launch, a: Buffers, p: Scalars) -> None:
    launch(cos_kernel, (p["n"],), a["x"], a["y"])


def exp_kernel(x: Array, y: Array) -> None:
    for i in each(x.size):
        y[i] = math.exp(x[i])


@port("exp", y="n")
def exp(launch: Launch, a: Buffers, p: Scalars) -> None:
    launch(exp_kernel, (p["n"],), a["x"], a["y"])


def kick(x: Array, v: Array) -> None:
    for i in each(x.size):
        v[i] -= 0.01 * math.sin(x[i])


def drift(x: Array, v: Array) -> None:
    for i in each(x.size):
        x[i] += 0.01 * v[i]


@port("loop-elementwise")
def loop_elementwise(launch: Launch, a: Buffers, p: Scalars) -> None:
    launch(kick, (p["n"],), a["x"], a["v"])
    launch(drift, (p["n"],), a["x"], a["v"])


def smooth(u: Array, new: Array, n: int) -> None:
    for i in rows(n):
        for j in columns(n):
            if 0 < i < n - 1 and 0 < j < n - 1:
                new[i, j] = 0.25 * (u[i + 1, j] + u[i - 1, j] + u[i, j + 1] + u[i, j - 1])
            else:
                new[i, j] = u[i, j]


@port("loop-stencil", new="n, n")
def loop_stencil(launch: Launch, a: Buffers, p: Scalars) -> None:
    launch(smooth, (p["n"], p["n"]), a["u"], a["new"], p["n"])
    a["u"], a["new"] = a["new"], a["u"]


def pairwise_kernel(x: Array, y: Array, s: Array) -> None:
    for i in each(x.size):
        total = 0.0
        for j in range(y.size):
            total += math.exp(-((x[i] - y[j]) ** 2))
        s[i] = total


@port("pairwise-reduction", s="n")
def pairwise_reduction(launch: Launch, a: Buffers, p: Scalars) -> None:
    launch(pairwise_kernel, (p["n"],), a["x"], a["y"], a["s"])


def row_sum_kernel(x: Array, s: Array) -> None:
    for i in each(s.size):
        total = 0.0
        for j in range(x.shape[1]):
            total += x[i, j]
        s[i] = total


@port("row-sum", s="n")
def row_sum(launch: Launch, a: Buffers, p: Scalars) -> None:
    launch(row_sum_kernel, (p["n"],), a["X"], a["s"])


def clear(s: Array) -> None:
    for i in each(s.size):
        s[i] = 0


def dot_kernel(x: Array, y: Array, s: Array) -> None:
    total = 0.0
    for i in each(x.size):
        total += x[i] * y[i]
    accumulate(s, total)


@port("sum-of-product", s="1")
def sum_of_product(launch: Launch, a: Buffers, p: Scalars) -> None:
    launch(clear, (1,), a["s"])
    launch(dot_kernel, (min(p["n"], 1 << 18),), a["x"], a["y"], a["s"])
