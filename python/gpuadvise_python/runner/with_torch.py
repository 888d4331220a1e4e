"""Eager PyTorch."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from .runtime import Runtime, gaussian_passes


class PyTorch(Runtime):
    def load(self) -> None:
        import torch

        torch.set_grad_enabled(False)
        torch.set_default_dtype(getattr(torch, self.precision))
        self.torch: Any = torch
        self.F, self.aten, self.np = self.torch.nn.functional, self.torch.ops.aten, np
        self.place = "cuda" if self.gpu else "cpu"
        if self.gpu:
            torch.cuda.set_stream(torch.cuda.default_stream())

    def put(self, array: Any, name: str) -> Any:
        if hasattr(array, "nnz"):
            parts = (self.put(part, name) for part in (array.indptr, array.indices, array.data))
            return self.torch.sparse_csr_tensor(*parts, array.shape)
        array = np.asarray(array)
        if array.dtype.kind == "V":  # bfloat16
            return self.put(array.view(np.int16), name).view(self.torch.bfloat16)
        return self.torch.as_tensor(array).to(self.place, non_blocking=self.pinned)

    def get(self, array: Any, name: str) -> Any:
        if array.dtype == self.torch.bfloat16:
            return self.get(array.view(self.torch.int16), name).view("bfloat16")
        if self.pinned:
            landing = self.once((name, array.shape, array.dtype), lambda: array.cpu().pin_memory())
            return landing.copy_(array).numpy()
        return array.numpy(force=True)

    def wait(self, arrays: Iterable[Any]) -> None:
        if self.gpu:
            self.torch.cuda.synchronize()

    def pin(self, array: Any) -> Any:
        raw = self.torch.as_tensor(array.reshape(-1).view(np.uint8)).pin_memory()
        return raw.numpy().view(array.dtype).reshape(array.shape)

    def use_stream(self, number: int) -> None:
        self.lane = number
        self.torch.cuda.set_stream(self.once("stream", self.torch.cuda.Stream))

    def normal(self, shape: Any, dtype: Any) -> Any:
        return self.torch.randn(shape, dtype=dtype, device=self.place)

    def uniform(self, shape: Any, dtype: Any) -> Any:
        return self.torch.rand(shape, dtype=dtype, device=self.place)

    def integers(self, low: int, high: int | None, shape: Any, dtype: Any) -> Any:
        bounds = (0, low) if high is None else (low, high)
        return self.torch.randint(*bounds, shape, dtype=dtype, device=self.place)

    def recurrent(self, kind: str, x: Any, hidden: int, **options: Any) -> Any:
        """A layer such as LSTM, whose weights are made once."""

        def make() -> Any:
            return getattr(self.torch.nn, kind)(x.shape[-1], hidden, **options).to(x)

        return self.once((kind, x.shape, x.dtype, hidden, *options.values()), make)(x)[0]

    def clip(self, x: Any, low: Any, high: Any) -> Any:
        """One call takes two tensors, or two numbers."""
        if low is None or high is None or self.torch.is_tensor(low) == self.torch.is_tensor(high):
            return x.clamp(low, high)
        return x.clamp(min=low).clamp(max=high)

    def copy(self, x: Any) -> Any:
        return x.clone()

    def picked(self, x: Any, index: Any) -> Any:
        """x[index], also for slices that step backwards: PyTorch has none."""
        index = list(index) if isinstance(index, tuple) else [index]
        used = [k for k, entry in enumerate(index) if entry is not None]
        for axis, k in enumerate(used):
            if isinstance(index[k], slice) and (index[k].step or 1) < 0:
                axis += x.ndim - len(used) if any(entry is ... for entry in index[:k]) else 0
                start, stop, step = index[k].indices(x.shape[axis])
                last = x.shape[axis] - 1
                x, index[k] = x.flip(axis), slice(last - start, last - stop, -step)
        return x[tuple(index)]

    def assign(self, x: Any, index: Any, values: Any) -> Any:
        entries = index if isinstance(index, tuple) else (index,)
        if not any(isinstance(entry, slice) and (entry.step or 1) < 0 for entry in entries):
            return super().assign(x, index, values)
        places = self.picked(self.torch.arange(x.numel(), device=self.place).view(x.shape), index)
        values = self.torch.as_tensor(values, dtype=x.dtype, device=self.place)
        return x.put_(places, values.expand(places.shape))

    def add_at(self, x: Any, index: Any, values: Any) -> Any:
        index = index if isinstance(index, tuple) else (index,)
        if not all(map(self.torch.is_tensor, index)):
            x[index] += values
            return x
        values = self.torch.as_tensor(values, dtype=x.dtype, device=self.place)
        if len(index) == 1 and index[0].ndim == 1:
            return x.index_add_(0, index[0], values.expand(len(index[0]), *x.shape[1:]))
        return x.index_put_(index, values, accumulate=True)

    def gaussian_filter(self, x: Any, sigma: Any) -> Any:
        y = x if x.is_floating_point() else x.float()
        for axis, weights, padded in gaussian_passes(x.shape, sigma):
            rows = y.index_select(axis, self.put(padded, "")).movedim(axis, -1)
            kernel = self.put(weights, "").to(y.dtype)[None, None]
            y = self.torch.conv1d(rows.reshape(-1, 1, len(padded)), kernel)
            y = y.reshape(*rows.shape[:-1], -1).movedim(-1, axis)
        return y.to(x.dtype)

    def convolve(self, x: Any, w: Any, *arguments: Any, **options: Any) -> Any:
        return self.F.conv2d(x.to(w.dtype), w, *arguments, **options)
