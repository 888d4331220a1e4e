"""Dense linear algebra, written as a course or a benchmark suite would write it."""

import numpy as np


def scaled_product(alpha, beta, A, B, C):
    C[:] = alpha * A @ B + beta * C


def rank_k_update(alpha, beta, A, C):
    for row in range(A.shape[0]):
        C[row, : row + 1] *= beta
        for col in range(A.shape[1]):
            C[row, : row + 1] += alpha * A[row, col] * A[: row + 1, col]


def forward_substitution(A, x, y):
    for i in range(len(x)):
        y[i] = (x[i] - A[i, :i] @ y[:i]) / A[i, i]


def back_substitution(A, x):
    n = x.size
    y = np.zeros_like(x)
    for i in reversed(range(n)):
        y[i] = (x[i] - np.dot(A[i, i + 1 :], y[i + 1 :])) / A[i, i]
    return y


def elimination(A: np.ndarray) -> np.ndarray:
    """LU without pivots, a rank-one update at a time."""
    n: int = A.shape[0]
    for k in range(n - 1):
        A[k + 1 :, k] /= A[k, k]
        A[k + 1 :, k + 1 :] -= np.outer(A[k + 1 :, k], A[k, k + 1 :])
    return A


def cholesky_by_rows(A):
    for i in range(A.shape[0]):
        for j in range(i):
            A[i, j] = (A[i, j] - A[i, :j] @ A[j, :j]) / A[j, j]
        A[i, i] = np.sqrt(A[i, i] - A[i, :i] @ A[i, :i])


def orthogonalise(A):
    rows, columns = A.shape
    Q = np.empty((rows, columns), dtype=A.dtype)
    for k in range(columns):
        Q[:, k] = A[:, k] / np.linalg.norm(A[:, k])
        for j in range(k + 1, columns):
            A[:, j] -= (Q[:, k] @ A[:, j]) * Q[:, k]
    return Q


def toeplitz_recursion(x):
    y = np.empty_like(x)
    gain = y[0] = -x[0]
    error = 1.0
    for k in range(1, x.shape[0]):
        error *= 1.0 - gain * gain
        gain = -(x[k] + np.dot(np.flip(x[:k]), y[:k])) / error
        y[:k] += gain * y[:k][::-1]
        y[k] = gain
    return y


def correlations(A):
    centred = A - A.mean(axis=0)
    spread = np.std(A, axis=0)
    spread[spread <= 0.1] = 1.0
    centred /= spread
    out = np.eye(A.shape[1], dtype=A.dtype)
    for i in range(A.shape[1] - 1):
        out[i + 1 :, i] = out[i, i + 1 :] = centred[:, i] @ centred[:, i + 1 :]
    return out


def shortest_paths(A):
    for k in range(A.shape[0]):
        np.minimum(A, np.add.outer(A[:, k], A[k, :]), out=A)


def blocked_product(A, B, C, block=100):
    n = A.shape[0]
    for i in range(0, n, block):
        for j in range(0, n, block):
            for k in range(0, n, block):
                rows, columns, depth = (slice(at, min(at + block, n)) for at in (i, j, k))
                C[rows, columns] += A[rows, depth] @ B[depth, columns]


def power_iteration(A, x, tolerance=1e-9):
    change = np.inf
    while change > tolerance:
        y = A @ x
        y /= np.linalg.norm(y)
        change = np.abs(y - x).max()
        x = y
    return x


def conjugate_gradients(A, x, steps):
    solution = np.zeros_like(x)
    r = x.copy()
    p = r.copy()
    old = r @ r
    for _ in range(steps):
        q = A @ p
        alpha = old / (p @ q)
        solution += alpha * p
        r -= alpha * q
        new = r @ r
        if np.sqrt(new) < 1e-10:
            break
        p, old = r + (new / old) * p, new
    return solution
