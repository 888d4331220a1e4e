"""A fit whose optimiser has no GPU twin, and a sparse solve whose iterations only a run can tell."""

import numpy as np
from scipy import optimize, sparse
from scipy.sparse.linalg import cg


def residuals(params, t, y):
    return params[0] * np.exp(-params[1] * t) - y


def fit(t, y):
    return optimize.least_squares(residuals, [1.0, 1.0], args=(t, y)).x


def solve(matrix, b):
    return cg(matrix, b, maxiter=25)[0]


times = np.linspace(0, 5, 3000)
print(fit(times, 3 * np.exp(-0.7 * times)).round(3))
print(solve(sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(3000, 3000), format="csr"), times)[0])
