"""NumPy and SciPy on the CPU, and CuPy on the GPU."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from .inputs import RANDOM
from .runtime import Package, Runtime


class NumPy(Runtime):
    def load(self) -> None:
        self.np: Any = importlib.import_module("cupy" if self.gpu else "numpy")
        self.scipy: Any = Package("cupyx.scipy" if self.gpu else "scipy")
        self.rng: Any = self.np.random if self.gpu else RANDOM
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
        return getattr(self.rng, kind)(shape, dtype=drawn).astype(dtype, copy=False)

    def normal(self, shape: Any, dtype: Any) -> Any:
        return self.draw("standard_normal", shape, dtype)

    def uniform(self, shape: Any, dtype: Any) -> Any:
        return self.draw("random", shape, dtype)

    def integers(self, low: int, high: int | None, shape: Any, dtype: Any) -> Any:
        return (self.rng.randint if self.gpu else RANDOM.integers)(low, high, shape, dtype)

    def add_at(self, x: Any, index: Any, values: Any) -> Any:
        self.np.add.at(x, index, values)
        return x

    def gaussian_filter(self, x: Any, sigma: Any) -> Any:
        return self.scipy.ndimage.gaussian_filter(x, sigma)

    def correlate(self, x: Any, w: Any, strides: Any, pads: Any, gaps: Any, groups: int) -> Any:
        down, across = strides
        x = self.np.pad(x, [(0, 0), (0, 0), *pads]) if np.any(pads) else x
        if x.shape[:2] == w.shape[:2] == (1, 1) and gaps == [1, 1]:
            y = self.scipy.signal.correlate2d(x[0, 0], w[0, 0], "valid")
            return y[None, None, ::down, ::across]
        spans = tuple((size - 1) * gap + 1 for size, gap in zip(w.shape[2:], gaps))
        windows = self.np.lib.stride_tricks.sliding_window_view(x, spans, (2, 3))
        windows = windows[:, :, ::down, ::across, :: gaps[0], :: gaps[1]]
        parts = zip(self.np.split(windows, groups, 1), self.np.split(w, groups))
        ys = [self.np.tensordot(a, b, ((1, 4, 5), (1, 2, 3))) for a, b in parts]
        return (self.np.concatenate(ys, -1) if groups > 1 else ys[0]).transpose(0, 3, 1, 2)
