"""Stencils and sweeps, with the helpers and constants that such files have."""

import math

import numpy as np
from numpy import fft

DIFFUSION = 0.2
SPACING = 1.0 / 64
STEP = 0.25 * SPACING**2 / DIFFUSION
NEIGHBOURS = [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)]


class Plotter:
    """Nothing here uses it, so it is never read."""

    def show(self, grid):
        print(f"{grid.shape!r:>10}", {cell for cell in grid.flat})


def laplacian(u, h=SPACING):
    return (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]) / h**2


def walls(u, value=0.0):
    u[0, :] = u[-1, :] = value
    u[:, 0] = u[:, -1] = value


def smooth_line(x, y, steps):
    for _ in range(1, steps):
        y[1:-1] = (x[:-2] + x[1:-1] + x[2:]) / 3
        x[1:-1] = (y[:-2] + y[1:-1] + y[2:]) / 3


def heat(A, steps):
    for step in range(steps):
        A[1:-1, 1:-1] += STEP * DIFFUSION * laplacian(A)
        walls(A)
        if step % 25 == 0:
            print(step, A.max())
    return A


def wave(A, B, steps, periodic=False):
    time = 0.0
    while time < steps * STEP:
        following = 2 * A - B
        if periodic:
            following += sum(np.roll(A, shift, axis) for shift in (-1, 1) for axis in (0, 1))
        else:
            following[1:-1, 1:-1] += laplacian(A)
        A, B = following, A
        time += STEP
    return A


def relax_in_place(A):
    for i in range(1, A.shape[0] - 1):
        A[i, 1:-1] += A[i - 1, 1:-1] + A[i + 1, 1:-1] + A[i, 2:]
        for j in range(1, A.shape[1] - 1):
            A[i, j] = (A[i, j] + A[i, j - 1]) / 5


def tridiagonal_sweeps(A, B):
    n = A.shape[1]
    upper = np.empty_like(A)
    upper[:, 0] = 0.0
    for j in range(1, n):
        pivot = 2.5 + upper[:, j - 1]
        upper[:, j] = -1 / pivot
        B[:, j] = (A[:, j] + B[:, j - 1]) / pivot
    for j in range(n - 2, -1, -1):
        B[:, j] -= upper[:, j] * B[:, j + 1]


def life(A, steps):
    alive = A > 0.5
    for _ in range(steps):
        count = np.zeros(alive.shape, dtype=np.uint8)
        for down, right in NEIGHBOURS:
            count += np.roll(alive, (down, right), axis=(0, 1))
        alive = (count == 3) | (alive & (count == 2))
    return alive


def restrict(u):
    return 0.25 * (u[::2, ::2] + u[1::2, ::2] + u[::2, 1::2] + u[1::2, 1::2])


def pyramid(A):
    levels = [A]
    while len(levels[-1]) % 2 == 0:
        levels.append(restrict(levels[-1]))
    return levels[-1]


def spectral_diffusion(A, steps):
    k = 2 * math.pi * fft.fftfreq(A.shape[0], d=SPACING)
    kx, ky = np.meshgrid(k, k, indexing="ij")
    decay = np.exp(-DIFFUSION * STEP * (kx**2 + ky**2))
    for _ in range(steps):
        A = fft.ifft2(decay * fft.fft2(A - A**3)).real
    return A


def escape_times(A, B, steps):
    c = A + 1j * B
    z = np.zeros_like(c)
    times = np.zeros(c.shape, dtype=np.int64)
    for step in range(steps):
        inside = np.abs(z) < 2
        times[inside] = step
        z[inside] = z[inside] ** 2 + c[inside]
    return times


def butterflies(x):
    size = 1 << int(math.log2(len(x)))
    y = x[:size].astype(np.complex128)
    span = 1
    while span < size:
        pairs = y.reshape(-1, 2, span)
        turned = pairs[:, 1] * np.exp(-1j * np.pi * np.arange(span) / span)
        y = np.stack([pairs[:, 0] + turned, pairs[:, 0] - turned], axis=1).ravel()
        span *= 2
    return y
