"""JAX."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from filters import gaussian_passes, paddings
from with_numpy import NumPyLike

THREADS = 0


class Jax(NumPyLike):
    """Each stage is one compiled function; the loops around them stay in Python."""

    def __init__(self, gpu: bool, precision: str) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        import jax

        super().__init__(gpu, precision)
        self.load("jax.numpy", "jax.scipy")
        jax.config.update("jax_enable_x64", True)
        if hasattr(os, "sched_setaffinity"):  # only: threads
            # JAX has no setting for its threads: it starts one for each CPU that it may use.
            allowed = sorted(os.sched_getaffinity(0))
            os.sched_setaffinity(0, allowed[:THREADS])
            jax.devices("cpu")
            os.sched_setaffinity(0, allowed)
        self.jax: Any = jax
        self.place = jax.devices("gpu" if gpu else "cpu")[0]
        if gpu:  # only: pinned
            self.place = self.memory("device")

    def memory(self, kind: str) -> Any:
        return self.jax.sharding.SingleDeviceSharding(self.jax.devices("gpu")[0], memory_kind=kind)

    def compile(self, function: Callable[..., list[Any]], batch: int) -> Callable[..., list[Any]]:
        if {"normal", "uniform"} & set(function.__code__.co_names):  # only: random

            def keyed(key: Any, *arrays: Any) -> list[Any]:
                self.key = key
                return function(self, batch, *arrays)

            return partial(self.jax.jit(keyed), self.put(self.jax.random.key(1), "key"))
        if function.__code__.co_argcount == 2:  # only: no inputs
            # A compiled call runs where its arguments are.
            compiled = self.jax.jit(lambda _: function(self, batch), keep_unused=True)
            return partial(compiled, self.put(np.zeros(()), "place"))
        return self.jax.jit(partial(function, self, batch))

    def put(self, array: Any, name: str) -> Any:
        if hasattr(array, "nnz"):  # only: sparse
            from jax.experimental import sparse

            kind: Any = sparse.BCSR
            kind = sparse.BCOO  # only: sparse transpose
            array = kind.from_scipy_sparse(array)
        return self.jax.device_put(array, self.place)

    def get(self, array: Any, name: str) -> Any:
        if self.gpu:  # only: pinned
            return self.pin(array)
        return np.asarray(array)

    def wait(self, arrays: Iterable[Any]) -> None:
        self.jax.block_until_ready(list(arrays))

    def pin(self, array: Any) -> Any:
        return self.jax.device_put(array, self.memory("pinned_host")).block_until_ready()

    def picked(self, x: Any, index: Any) -> Any:
        """Shapes cannot depend on values, so under a mask every element is computed."""
        return x if getattr(index, "dtype", None) == "bool" else x[index]

    def assign(self, x: Any, index: Any, values: Any) -> Any:
        if getattr(index, "dtype", None) == "bool":
            mask = index.reshape(index.shape + (1,) * (x.ndim - index.ndim))
            return self.lib.where(mask, values, x).astype(x.dtype)
        return x.at[index].set(self.lib.asarray(values).astype(x.dtype))

    def add_at(self, x: Any, index: Any, values: Any) -> Any:
        return x.at[index].add(self.lib.asarray(values).astype(x.dtype))

    def next_key(self) -> Any:
        self.key, key = self.jax.random.split(self.key)
        return key

    def normal(self, shape: Any, dtype: Any) -> Any:
        return self.jax.random.normal(self.next_key(), shape, dtype)

    def uniform(self, shape: Any, dtype: Any) -> Any:
        return self.jax.random.uniform(self.next_key(), shape, dtype)

    def bincount(self, x: Any, weights: Any = None, minlength: int = 0) -> Any:
        return self.lib.bincount(x, weights, length=minlength or x.size)

    def gaussian_filter(self, x: Any, sigma: Any) -> Any:
        y = x if self.lib.issubdtype(x.dtype, np.inexact) else x.astype("float32")
        for axis, weights, padded in gaussian_passes(x.shape, sigma):
            rows = self.lib.moveaxis(self.lib.take(y, padded, axis), axis, -1)
            y = sum(float(w) * rows[..., k : k + x.shape[axis]] for k, w in enumerate(weights))
            y = self.lib.moveaxis(y, -1, axis)
        return y.astype(x.dtype)

    def conv2d(self, x: Any, w: Any, stride: Any = 1, padding: Any = 0) -> Any:
        if x.ndim == 2:
            return self.conv2d(x[None, None], w[None, None], stride, padding)[0, 0]
        strides, pads = np.broadcast_to(stride, 2).tolist(), paddings(w.shape, padding)
        return self.jax.lax.conv_general_dilated(x.astype(w.dtype), w, strides, pads)
