"""NumPy and CuPy, and what JAX shares with them."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from filters import paddings
from inputs import RANDOM
from job import Runtime


class NumPyLike(Runtime):
    def load(self, numpy: str, scipy: str) -> None:
        self.lib: Any = importlib.import_module(numpy)
        self.modules, self.scipy_name = [self.lib.fft, self.lib, self.lib.linalg], scipy

    def from_scipy(self, module: str) -> Any:
        return importlib.import_module(f"{self.scipy_name}.{module}")

    def astype(self, x: Any, dtype: Any) -> Any:
        return x.astype(dtype)

    def flatten(self, x: Any, start_dim: int) -> Any:
        return x.reshape(*x.shape[:start_dim], -1)

    def rsqrt(self, x: Any) -> Any:
        return 1 / self.lib.sqrt(x)

    def relu(self, x: Any) -> Any:
        return self.lib.maximum(x, 0)

    def sigmoid(self, x: Any) -> Any:
        return self.from_scipy("special").expit(x)

    def erf(self, x: Any) -> Any:
        return self.from_scipy("special").erf(x)

    def erfc(self, x: Any) -> Any:
        return self.from_scipy("special").erfc(x)

    def softmax(self, x: Any, axis: Any = None) -> Any:
        powers = self.lib.exp(x - x.max(axis, keepdims=True))
        return powers / powers.sum(axis, keepdims=True)

    def logsumexp(self, x: Any, axis: Any = None, keepdims: bool = False) -> Any:
        total = self.lib.exp(x - x.max(axis, keepdims=True)).sum(axis, keepdims=keepdims)
        return self.lib.log(total) + x.max(axis, keepdims=keepdims)

    def norm(self, x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
        return self.lib.linalg.norm(x, ord, axis, keepdims)

    def svd(self, a: Any) -> Any:
        return self.lib.linalg.svd(a, full_matrices=False)

    def lstsq(self, a: Any, b: Any) -> Any:
        return self.lib.linalg.lstsq(a, b, rcond=None)[0]


class NumPy(NumPyLike):
    """NumPy on the CPU, and CuPy on the GPU."""

    def __init__(self, gpu: bool, precision: str) -> None:
        super().__init__(gpu, precision)
        self.load(*(("cupy", "cupyx.scipy") if gpu else ("numpy", "scipy")))
        self.landings: dict[Any, Any] = {}  # only: pinned
        self.streams = [self.lib.cuda.Stream() for _ in range(2 * gpu)]  # only: overlap

    def put(self, array: Any, name: str) -> Any:
        if hasattr(array, "nnz"):  # only: sparse
            return self.from_scipy("sparse").csr_matrix(array)
        return self.lib.asarray(array)

    def get(self, array: Any, name: str) -> Any:
        if self.gpu:  # only: pinned
            key = (name, array.shape, array.dtype)
            if key not in self.landings:
                self.landings[key] = self.pin(array.get())
            return array.get(out=self.landings[key])
        return array.get() if self.gpu else array

    def wait(self, arrays: Iterable[Any]) -> None:
        if self.gpu:
            self.lib.cuda.Device().synchronize()

    def pin(self, array: Any) -> Any:
        pinned = importlib.import_module("cupyx").empty_pinned(array.shape, array.dtype)
        pinned[...] = array
        return pinned

    def use_stream(self, number: int) -> None:
        self.streams[number].use()

    def writable(self, x: Any) -> Any:
        return x if self.gpu else np.require(x, requirements="W")

    def draw(self, kind: str, shape: Any, dtype: Any) -> Any:
        drawn = np.float64 if dtype == "float64" else np.float32
        values = getattr(self.lib.random if self.gpu else RANDOM, kind)(shape, dtype=drawn)
        return values.astype(dtype, copy=False)

    def normal(self, shape: Any, dtype: Any) -> Any:
        return self.draw("standard_normal", shape, dtype)

    def uniform(self, shape: Any, dtype: Any) -> Any:
        return self.draw("random", shape, dtype)

    def add_at(self, x: Any, index: Any, values: Any) -> Any:
        self.lib.add.at(x, index, values)
        return x

    def gaussian_filter(self, x: Any, sigma: Any) -> Any:
        return self.from_scipy("ndimage").gaussian_filter(x, sigma)

    def conv2d(self, x: Any, w: Any, stride: Any = 1, padding: Any = 0) -> Any:
        (down, across), pads = np.broadcast_to(stride, 2).tolist(), paddings(w.shape, padding)
        x = self.lib.pad(x, [(0, 0)] * (x.ndim - 2) + pads) if np.any(pads) else x
        if x.ndim == 2:
            return self.from_scipy("signal").correlate2d(x, w, "valid")[::down, ::across]
        windows = self.lib.lib.stride_tricks.sliding_window_view(x, w.shape[2:], (2, 3))
        windows = windows[:, :, ::down, ::across]
        return self.lib.tensordot(windows, w, ((1, 4, 5), (1, 2, 3))).transpose(0, 3, 1, 2)
