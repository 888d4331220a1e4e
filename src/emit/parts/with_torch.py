"""PyTorch, with NumPy's names and arguments."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partialmethod, reduce
from typing import Any

import numpy as np
from filters import gaussian_passes
from job import Runtime


class PyTorch(Runtime):
    def __init__(self, gpu: bool, precision: str) -> None:
        import torch

        super().__init__(gpu, precision)
        torch.set_grad_enabled(False)
        torch.set_default_dtype(getattr(torch, precision))
        self.lib: Any = torch
        self.modules, self.place = [torch.fft, torch, torch.linalg], "cuda" if gpu else "cpu"
        self.landings: dict[Any, Any] = {}  # only: pinned
        self.streams = [torch.cuda.Stream() for _ in range(2 * gpu)]  # only: overlap

    def put(self, array: Any, name: str) -> Any:
        if hasattr(array, "nnz"):  # only: sparse
            parts = (self.put(part, name) for part in (array.indptr, array.indices, array.data))
            return self.lib.sparse_csr_tensor(*parts, array.shape)
        array = np.asarray(array)
        if array.dtype.name == "bfloat16":  # only: bfloat16
            return self.put(array.view(np.int16), name).view(self.lib.bfloat16)
        return self.lib.as_tensor(array).to(self.place, non_blocking=True)

    def get(self, array: Any, name: str) -> Any:
        if array.dtype == self.lib.bfloat16:  # only: bfloat16
            return self.get(array.view(self.lib.int16), name).view("bfloat16")
        if self.gpu:  # only: pinned
            key = (name, array.shape, array.dtype)
            if key not in self.landings:
                self.landings[key] = self.lib.empty(array.shape, dtype=array.dtype).pin_memory()
            return self.landings[key].copy_(array).numpy()
        return array.numpy(force=True)

    def wait(self, arrays: Iterable[Any]) -> None:
        if self.gpu:
            self.lib.cuda.synchronize()

    def pin(self, array: Any) -> Any:
        raw = self.lib.as_tensor(array.reshape(-1).view(np.uint8)).pin_memory()
        return raw.numpy().view(array.dtype).reshape(array.shape)

    def use_stream(self, number: int) -> None:
        self.lib.cuda.set_stream(self.streams[number])

    def type_named(self, dtype: Any) -> Any:
        return getattr(self.lib, dtype) if isinstance(dtype, str) else dtype

    def alike(self, *xs: Any) -> list[Any]:
        """As tensors of one type, which PyTorch's products and solvers need."""
        xs = tuple(self.lib.as_tensor(x, device=self.place) for x in xs)
        dtype = reduce(self.lib.promote_types, [x.dtype for x in xs if x.ndim] or [xs[0].dtype])
        return [x.to(dtype) for x in xs]

    def inexact(self, x: Any) -> Any:
        return x if x.is_floating_point() or x.is_complex() else x.to(self.lib.get_default_dtype())

    def on_tensors(self, name: str, *xs: Any) -> Any:
        return getattr(self.lib, name)(*self.alike(*xs))

    arctan2 = partialmethod(on_tensors, "arctan2")
    hypot = partialmethod(on_tensors, "hypot")
    logical_and = partialmethod(on_tensors, "logical_and")
    logical_or = partialmethod(on_tensors, "logical_or")
    matmul = partialmethod(on_tensors, "matmul")
    dot = partialmethod(on_tensors, "matmul")

    def typed(self, name: str, *arguments: Any, dtype: Any = None, **options: Any) -> Any:
        return getattr(self.lib, name)(*arguments, dtype=self.type_named(dtype), **options)

    zeros_like = partialmethod(typed, "zeros_like")
    ones_like = partialmethod(typed, "ones_like")

    def create(self, name: str, *arguments: Any, dtype: Any = None) -> Any:
        return self.typed(name, *arguments, dtype=dtype, device=self.place)

    zeros = partialmethod(create, "zeros")
    ones = partialmethod(create, "ones")
    empty = partialmethod(create, "empty")
    eye = partialmethod(create, "eye")
    arange = partialmethod(create, "arange")
    normal = partialmethod(create, "randn")
    uniform = partialmethod(create, "rand")

    def linspace(self, start: float, stop: float, num: int = 50, dtype: Any = None) -> Any:
        return self.create("linspace", start, stop, num, dtype=dtype)

    def full(self, shape: Any, value: Any, dtype: Any = None) -> Any:
        return self.create("empty", shape, dtype=dtype).fill_(value)

    def along(
        self, name: str, x: Any, axis: Any = None, keepdims: bool = False, **options: Any
    ) -> Any:
        if "dtype" in options:
            options["dtype"] = self.type_named(options["dtype"])
        axis = tuple(range(x.ndim)) if axis is None else axis
        return getattr(self.lib, name)(x, dim=axis, keepdim=keepdims, **options)

    sum = partialmethod(along, "sum")
    max = partialmethod(along, "amax")
    min = partialmethod(along, "amin")
    any = partialmethod(along, "any")
    all = partialmethod(along, "all")
    logsumexp = partialmethod(along, "logsumexp")

    def mean(self, x: Any, *arguments: Any, **options: Any) -> Any:
        return self.along("mean", self.inexact(x), *arguments, **options)

    def spread(self, name: str, x: Any, ddof: int = 0, dtype: Any = None, **options: Any) -> Any:
        x = self.inexact(x.to(self.type_named(dtype) or x.dtype))
        return self.along(name, x, correction=ddof, **options)

    std = partialmethod(spread, "std")
    var = partialmethod(spread, "var")

    def prod(self, x: Any, axis: Any = None, keepdims: bool = False, dtype: Any = None) -> Any:
        axes = np.atleast_1d(range(x.ndim) if axis is None else axis).tolist()
        for one in axes:
            x = self.typed("prod", x, one, keepdim=True, dtype=dtype)
        return x if keepdims else x.squeeze(axes)

    def norm(self, x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
        return self.lib.linalg.norm(self.inexact(x), ord, axis, keepdims)

    def softmax(self, x: Any, axis: Any = None) -> Any:
        if isinstance(axis, int):
            return self.lib.softmax(x, axis)
        return (x - self.along("logsumexp", x, axis, True)).exp()

    def scan(self, name: str, x: Any, axis: Any = None, dtype: Any = None) -> Any:
        return self.typed(name, x.ravel() if axis is None else x, axis or 0, dtype=dtype)

    cumsum = partialmethod(scan, "cumsum")
    cumprod = partialmethod(scan, "cumprod")

    def sort(self, x: Any, axis: int = -1) -> Any:
        return self.lib.sort(x, axis).values

    def astype(self, x: Any, dtype: Any) -> Any:
        return x.to(self.type_named(dtype))

    def copy(self, x: Any) -> Any:
        return x.clone()

    def imag(self, x: Any) -> Any:
        return x.imag if x.is_complex() else self.lib.zeros_like(x)

    def cbrt(self, x: Any) -> Any:
        return x.sign() * x.abs() ** (1 / 3)

    def round(self, x: Any, decimals: int = 0) -> Any:
        return self.lib.round(x, decimals=decimals) if x.is_floating_point() else x

    def maximum(self, a: Any, b: Any) -> Any:
        return self.clip(a, b, None) if self.lib.is_tensor(a) else self.clip(b, a, None)

    def minimum(self, a: Any, b: Any) -> Any:
        return self.clip(a, None, b) if self.lib.is_tensor(a) else self.clip(b, None, a)

    def clip(self, x: Any, low: Any = None, high: Any = None) -> Any:
        if low is None or high is None or self.lib.is_tensor(low) == self.lib.is_tensor(high):
            return x.clamp(low, high)
        return x.clamp(min=low).clamp(max=high)

    def where(self, condition: Any, a: Any, b: Any) -> Any:
        return self.lib.where(condition.bool(), a, b)

    def transpose(self, x: Any, axes: Any = None) -> Any:
        if x.layout != self.lib.strided:  # only: sparse transpose
            return x.t()
        return x.permute(axes or tuple(range(x.ndim))[::-1])

    def expand_dims(self, x: Any, axis: int) -> Any:
        return x.unsqueeze(axis)

    def flip(self, x: Any, axis: Any = None) -> Any:
        return x.flip(np.atleast_1d(range(x.ndim) if axis is None else axis).tolist())

    def roll(self, x: Any, shift: Any, axis: Any = ()) -> Any:
        return x.roll(shift, axis)

    def take(self, x: Any, index: Any) -> Any:
        """x[index], for slices that step backwards: PyTorch has none."""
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
        if any(isinstance(entry, slice) and (entry.step or 1) < 0 for entry in entries):
            positions = self.take(self.create("arange", x.numel()).view(x.shape), index)
            values = self.lib.as_tensor(values, dtype=x.dtype, device=self.place)
            return x.put_(positions, values.expand(positions.shape))
        return super().assign(x, index, values)

    def add_at(self, x: Any, index: Any, values: Any) -> Any:
        index = index if isinstance(index, tuple) else (index,)
        if not all(map(self.lib.is_tensor, index)):
            x[index] += values
            return x
        values = self.lib.as_tensor(values, dtype=x.dtype, device=self.place)
        if len(index) == 1 and index[0].ndim == 1:
            return x.index_add_(0, index[0], values.expand(len(index[0]), *x.shape[1:]))
        return x.index_put_(index, values, accumulate=True)

    def outer(self, a: Any, b: Any) -> Any:
        return self.lib.outer(a.ravel(), b.ravel())

    def einsum(self, subscripts: str, *operands: Any, optimize: Any = None) -> Any:
        return self.lib.einsum(subscripts, *self.alike(*operands))

    def solve(self, a: Any, b: Any) -> Any:
        return self.lib.linalg.solve(*self.alike(a, b))

    def cholesky(self, a: Any) -> Any:
        return self.lib.linalg.cholesky(a)

    def svd(self, a: Any) -> Any:
        return self.lib.linalg.svd(a, full_matrices=False)

    def qr(self, a: Any) -> Any:
        return self.lib.linalg.qr(a)

    def lstsq(self, a: Any, b: Any) -> Any:
        return self.lib.linalg.lstsq(*self.alike(a, b)).solution

    def transform(self, name: str, x: Any, n: Any = None, **options: Any) -> Any:
        axes = options.pop("axis", options.pop("axes", None))
        options.update({} if axes is None else {"dim": axes})
        return getattr(self.lib.fft, name)(x, options.pop("s", n), **options)

    fft = partialmethod(transform, "fft")
    ifft = partialmethod(transform, "ifft")
    rfft = partialmethod(transform, "rfft")
    irfft = partialmethod(transform, "irfft")
    fft2 = partialmethod(transform, "fft2")
    ifft2 = partialmethod(transform, "ifft2")
    rfft2 = partialmethod(transform, "rfft2")
    irfft2 = partialmethod(transform, "irfft2")
    fftn = partialmethod(transform, "fftn")
    ifftn = partialmethod(transform, "ifftn")

    def gaussian_filter(self, x: Any, sigma: Any) -> Any:
        y = self.inexact(x)
        for axis, weights, padded in gaussian_passes(x.shape, sigma):
            rows = y.index_select(axis, self.put(padded, "padded")).movedim(axis, -1)
            kernel = self.put(weights, "weights").to(y.dtype)[None, None]
            y = self.lib.conv1d(rows.reshape(-1, 1, len(padded)), kernel)
            y = y.reshape(*rows.shape[:-1], -1).movedim(-1, axis)
        return y.to(x.dtype)

    def conv2d(self, x: Any, w: Any, stride: Any = 1, padding: Any = 0) -> Any:
        if x.ndim == 2:
            return self.conv2d(x[None, None], w[None, None], stride, padding)[0, 0]
        return self.lib.conv2d(*self.alike(x, w), stride=stride, padding=padding)
