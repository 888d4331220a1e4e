"""JAX: a stage is one compiled call, or one for each of its parts. Loops stay in Python."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from .runtime import Package, Runtime, gaussian_passes


class Jax(Runtime):
    def load(self) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        import jax

        jax.config.update("jax_enable_x64", True)
        self.jax: Any = jax
        self.jnp, self.lax, self.jsp = self.jax.numpy, self.jax.lax, Package("jax.scipy")
        self.place = self.memory("device") if self.pinned else jax.devices(self.platform())[0]
        self.latest: list[Any] = []

    def platform(self) -> str:
        return "gpu" if self.gpu else "cpu"

    def memory(self, kind: str) -> Any:
        device = self.jax.devices(self.platform())[0]
        return self.jax.sharding.SingleDeviceSharding(device, memory_kind=kind)

    def bind(self, function: Callable[..., list[Any]], in_parts: bool) -> Callable[..., list[Any]]:
        if in_parts:
            return partial(function, self)
        code = function.__code__
        if code.co_argcount > 1 and not {"normal", "uniform", "integers", "next_key"} & set(
            code.co_names
        ):
            return self.jax.jit(partial(function, self))

        # A compiled call runs where its arguments are, so one that names none needs the key too.
        def keyed(key: Any, *arrays: Any) -> list[Any]:
            self.key = key
            return function(self, *arrays)

        return partial(self.jax.jit(keyed, keep_unused=True), self.put(self.jax.random.key(1), ""))

    def run(self, part: Callable[..., list[Any]], *arrays: Any) -> list[Any]:
        self.latest = self.once(part, self.bind, part, False)(*arrays)
        return self.latest

    def put(self, array: Any, name: str) -> Any:
        if hasattr(array, "nnz"):
            array = Package("jax.experimental").sparse.BCSR.from_scipy_sparse(array)
        return self.jax.device_put(array, self.place)

    def get(self, array: Any, name: str) -> Any:
        return self.pin(array) if self.pinned else np.asarray(array)

    def wait(self, arrays: Iterable[Any]) -> None:
        self.jax.block_until_ready([*arrays, *self.latest])
        self.latest = []

    def pin(self, array: Any) -> Any:
        return self.jax.device_put(array, self.memory("pinned_host")).block_until_ready()

    def picked(self, x: Any, index: Any) -> Any:
        """Shapes cannot depend on values, so under a mask every element is computed."""
        return x if getattr(index, "dtype", None) == "bool" else x[index]

    def assign(self, x: Any, index: Any, values: Any) -> Any:
        if getattr(index, "dtype", None) == "bool":
            mask = index.reshape(index.shape + (1,) * (x.ndim - index.ndim))
            return self.jnp.where(mask, values, x).astype(x.dtype)
        return x.at[index].set(self.jnp.asarray(values).astype(x.dtype))

    def add_at(self, x: Any, index: Any, values: Any) -> Any:
        return x.at[index].add(self.jnp.asarray(values).astype(x.dtype))

    def next_key(self) -> Any:
        """A new one for each draw, so that XLA cannot merge two draws."""
        self.key, key = self.jax.random.split(self.key)
        return key

    def normal(self, shape: Any, dtype: Any) -> Any:
        return self.jax.random.normal(self.next_key(), shape, dtype)

    def uniform(self, shape: Any, dtype: Any) -> Any:
        return self.jax.random.uniform(self.next_key(), shape, dtype)

    def integers(self, low: int, high: int | None, shape: Any, dtype: Any) -> Any:
        bounds = (0, low) if high is None else (low, high)
        return self.jax.random.randint(self.next_key(), shape, *bounds, dtype)

    def gaussian_filter(self, x: Any, sigma: Any) -> Any:
        y = x if self.jnp.issubdtype(x.dtype, np.inexact) else x.astype("float32")
        for axis, weights, padded in gaussian_passes(x.shape, sigma):
            rows = self.jnp.moveaxis(self.jnp.take(y, padded, axis), axis, -1)
            y = sum(float(w) * rows[..., k : k + x.shape[axis]] for k, w in enumerate(weights))
            y = self.jnp.moveaxis(y, -1, axis)
        return y.astype(x.dtype)

    def correlate(self, x: Any, w: Any, strides: Any, pads: Any, gaps: Any, groups: int) -> Any:
        return self.lax.conv_general_dilated(
            x.astype(w.dtype), w, strides, pads, rhs_dilation=gaps, feature_group_count=groups
        )
