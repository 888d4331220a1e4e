"""Numba kernels for measurements/apps-c."""

import math

from .registry import Array, Buffers, Launch, Scalars, columns, each, port, rows


def accelerate(u: Array, v: Array, speed: Array, m: int) -> None:
    for row in rows(m * m):
        i, j = row // m + 1, row % m + 1
        for column in columns(m):
            k = column + 1
            around = u[i + 1, j, k] + u[i - 1, j, k] + u[i, j + 1, k] + u[i, j - 1, k]
            around += u[i, j, k + 1] + u[i, j, k - 1]
            v[i - 1, j - 1, column] += 0.1 * speed[i - 1, j - 1, column] * (around - 6 * u[i, j, k])


def advance(u: Array, v: Array, m: int) -> None:
    for row in rows(m * m):
        i, j = row // m, row % m
        for k in columns(m):
            u[i + 1, j + 1, k + 1] += v[i, j, k]


@port("acoustic-wave")
def acoustic_wave(launch: Launch, a: Buffers, p: Scalars) -> None:
    m = p["n"] - 2
    launch(accelerate, (m * m, m), a["u"], a["v"], a["speed"], m)
    launch(advance, (m * m, m), a["u"], a["v"], m)


def day(s: Array, e: Array, ill: Array, peak: Array, beta: Array, gamma: Array) -> None:
    for i in each(s.size):
        infections = 0.2 * beta[i] * s[i] * ill[i] / (s[i] + e[i] + ill[i])
        onsets = 0.05 * e[i]
        s[i] += 0.02 * (1 - s[i]) - infections
        e[i] += infections - onsets
        ill[i] += onsets - 0.05 * gamma[i] * ill[i] + 1e-4
        peak[i] = ill[i] if ill[i] > peak[i] else peak[i]


@port("epidemic")
def epidemic(launch: Launch, a: Buffers, p: Scalars) -> None:
    launch(day, (p["n"],), a["S"], a["E"], a["I"], a["peak"], a["beta"], a["gamma"])


def potential(
    gx: Array, gy: Array, ax: Array, ay: Array, az: Array, charge: Array, phi: Array
) -> None:
    for i in rows(gx.size):
        for j in columns(gy.size):
            total = 0.0
            for k in range(ax.size):
                r = math.sqrt((gx[i] - ax[k]) ** 2 + (gy[j] - ay[k]) ** 2 + az[k] ** 2)
                total += charge[k] * math.exp(-2 * r) / r
            phi[i, j] = total


@port("screened-potential", phi="n, n")
def screened_potential(launch: Launch, a: Buffers, p: Scalars) -> None:
    atoms = a["ax"], a["ay"], a["az"], a["charge"]
    launch(potential, (p["n"], p["n"]), a["gx"], a["gy"], *atoms, a["phi"])
