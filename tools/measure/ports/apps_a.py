"""Numba kernels for measurements/apps-a."""

import math

from .registry import Array, Buffers, Launch, Scalars, columns, each, port, rows


def magnetic(ez: Array, hx: Array, hy: Array, n: int) -> None:
    for i in rows(n):
        for j in columns(n):
            if j < n - 1:
                hx[i, j] -= 0.5 * (ez[i, j + 1] - ez[i, j])
            if i < n - 1:
                hy[i, j] += 0.5 * (ez[i + 1, j] - ez[i, j])


def electric(ez: Array, hx: Array, hy: Array, ce: Array, n: int) -> None:
    for i in rows(n - 2):
        for j in columns(n - 2):
            curl = hy[i + 1, j + 1] - hy[i, j + 1] - hx[i + 1, j + 1] + hx[i + 1, j]
            ez[i + 1, j + 1] += 0.5 * ce[i, j] * curl


@port("fdtd-2d")
def fdtd_2d(launch: Launch, a: Buffers, p: Scalars) -> None:
    n = p["n"]
    launch(magnetic, (n, n), a["ez"], a["hx"], a["hy"], n)
    launch(electric, (n, n), a["ez"], a["hx"], a["hy"], a["ce"], n)


def forces(x: Array, neighbours: Array, f: Array) -> None:
    for i in each(x.shape[0]):
        fx = fy = fz = 0.0
        for k in range(neighbours.shape[1]):
            j = neighbours[i, k]
            dx, dy, dz = x[i, 0] - x[j, 0], x[i, 1] - x[j, 1], x[i, 2] - x[j, 2]
            r2 = dx * dx + dy * dy + dz * dz + 0.5
            s6 = 1 / (r2 * r2 * r2)
            scale = 24 * s6 * (2 * s6 - 1) / r2
            fx += scale * dx
            fy += scale * dy
            fz += scale * dz
        f[i, 0], f[i, 1], f[i, 2] = fx, fy, fz


def integrate(x: Array, v: Array, f: Array) -> None:
    for i in each(x.shape[0]):
        for axis in range(3):
            v[i, axis] = 0.9 * v[i, axis] + 1e-6 * f[i, axis]
            x[i, axis] += 1e-4 * v[i, axis]


@port("lennard-jones", f="n, 3")
def lennard_jones(launch: Launch, a: Buffers, p: Scalars) -> None:
    launch(forces, (p["n"],), a["x"], a["neighbours"], a["f"])
    launch(integrate, (p["n"],), a["x"], a["v"], a["f"])


def recursion(h: Array, nll: Array, omega: Array, alpha: Array, beta: Array, r: Array) -> None:
    for i in each(h.size):
        h[i] = 0.01 * omega[i] + 0.2 * alpha[i] * r[i] * r[i] + 0.75 * beta[i] * h[i]
        nll[i] += 0.5 * (math.log(h[i]) + r[i] * r[i] / h[i])


@port("garch")
def garch(launch: Launch, a: Buffers, p: Scalars) -> None:
    launch(recursion, (p["n"],), a["h"], a["nll"], a["omega"], a["alpha"], a["beta"], a["r"])
