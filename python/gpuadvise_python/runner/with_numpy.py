"""NumPy and SciPy on the CPU, and CuPy on the GPU."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from .inputs import RANDOM
from .runtime import Package, Runtime, paddings


class NumPy(Runtime):
    def load(self) -> None:
        self.np: Any = importlib.import_module("cupy" if self.gpu else "numpy")
        self.scipy: Any = Package("cupyx.scipy" if self.gpu else "scipy")
        self.random = self.np.random if self.gpu else RANDOM
        if self.gpu:
            self.np.cuda.Stream.null.use()

    def put(self, array: Any, name: str) -> Any:
        if hasattr(array, "nnz"):
            return self.scipy.sparse.csr_matrix(array)
        return self.np.asarray(array)

    def get(self, array: Any, name: str) -> Any:
        if not self.gpu or not hasattr(array, "get"):
            return array
        if self.pinned:
            key = (name, array.shape, array.dtype)
            return array.get(out=self.once(key, lambda: self.pin(array.get())))
        return array.get()

    def wait(self, arrays: Iterable[Any]) -> None:
        if self.gpu:
            self.np.cuda.Device().synchronize()

    def pin(self, array: Any) -> Any:
        pinned = importlib.import_module("cupyx").empty_pinned(array.shape, array.dtype)
        pinned[...] = array
        return pinned

    def use_stream(self, number: int) -> None:
        self.lane = number
        self.once("stream", self.np.cuda.Stream).use()

    def writable(self, x: Any) -> Any:
        """What JAX hands over is read-only."""
        return x if self.gpu else np.require(x, requirements="W")

    def draw(self, kind: str, shape: Any, dtype: Any) -> Any:
        drawn = np.float64 if dtype == "float64" else np.float32
        return getattr(self.random, kind)(shape, dtype=drawn).astype(dtype, copy=False)

    def normal(self, shape: Any, dtype: Any) -> Any:
        return self.draw("standard_normal", shape, dtype)

    def uniform(self, shape: Any, dtype: Any) -> Any:
        return self.draw("random", shape, dtype)

    def integers(self, low: int, high: int | None, shape: Any, dtype: Any) -> Any:
        return (self.random.randint if self.gpu else RANDOM.integers)(low, high, shape, dtype)

    def add_at(self, x: Any, index: Any, values: Any) -> Any:
        self.np.add.at(x, index, values)
        return x

    def gaussian_filter(self, x: Any, sigma: Any) -> Any:
        return self.scipy.ndimage.gaussian_filter(x, sigma)

    def conv2d(self, x: Any, w: Any, stride: Any = 1, padding: Any = 0) -> Any:
        (down, across), pads = np.broadcast_to(stride, 2).tolist(), paddings(w.shape, padding)
        x = self.np.pad(x, [(0, 0)] * (x.ndim - 2) + pads) if np.any(pads) else x
        if x.ndim == 2:
            return self.scipy.signal.correlate2d(x, w, "valid")[::down, ::across]
        windows = self.np.lib.stride_tricks.sliding_window_view(x, w.shape[2:], (2, 3))
        windows = windows[:, :, ::down, ::across]
        return self.np.tensordot(windows, w, ((1, 4, 5), (1, 2, 3))).transpose(0, 3, 1, 2)
