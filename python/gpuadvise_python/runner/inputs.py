"""Fills a workload's arrays with values that keep usual mathematics finite."""

from __future__ import annotations

from typing import Any

import numpy as np

RANDOM = np.random.default_rng(0)


def uniform_array(shape: list[int], dtype: str) -> Any:
    """Values from 0.1 to 1, where every function is defined and none is subnormal."""
    if dtype.startswith("complex"):
        pairs = uniform_array([*shape, 2], "float32" if dtype == "complex64" else "float64")
        return pairs.view(dtype).reshape(shape)
    drawn: Any = np.float64 if dtype == "float64" else np.float32
    array: Any = np.asarray(RANDOM.random(shape, drawn))
    array *= 0.9
    array += 0.1
    return array.astype(dtype, copy=False)


def integer_array(shape: list[int], dtype: str, low: int, end: int) -> Any:
    return np.asarray(RANDOM.integers(low, end, shape)).astype(dtype, copy=False)


def spd_array(shape: list[int], dtype: str) -> Any:
    """Symmetric and positive definite in the last two axes."""
    array = uniform_array(shape, dtype)
    return (array + np.swapaxes(array, -1, -2).conj()) / shape[-1] + np.eye(shape[-1], dtype=dtype)


def sparse_array(shape: list[int], dtype: str, nonzeros: int, banded: bool) -> Any:
    import scipy.sparse

    starts = np.linspace(0, nonzeros, shape[0] + 1).astype(np.int64)
    rows = np.repeat(np.arange(shape[0]), np.diff(starts))
    if banded:
        columns = (rows + np.arange(nonzeros) - starts[rows]) % shape[1]
    else:
        columns = RANDOM.integers(0, shape[1], nonzeros)
    values = np.full(nonzeros, shape[0] / max(nonzeros, shape[0]), dtype)
    return scipy.sparse.csr_matrix((values, (rows, columns)), shape)
