"""Where each tensor is in the port, and how code describes it.

Every tensor is on the GPU. Those that a data loader or `torch.tensor` makes go there when they are
first used, except scalars, such as an optimiser's step counters, which are passed as numbers.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor

from .calls import Buffer
from .frameworks import call_of
from .recorder import Recorder
from .torch_code import Type, dtype_name


def tensors_in(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(item)


def is_sparse(tensor: Tensor) -> bool:
    return tensor.layout is not torch.strided and "sparse" in str(tensor.layout)


class Tensors:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.needs_gradient = False  # one of the tensors last described does

    def buffer(self, tensor: Tensor, host: bool = False) -> Buffer:
        recorder = self.recorder
        try:
            owner: Any = tensor.untyped_storage()
        except (RuntimeError, NotImplementedError):  # it is sparse, or wraps another
            owner = tensor
        known = recorder.buffers.get(id(owner))
        if known is not None:
            return known
        if is_sparse(tensor):
            nonzeros = max(1, tensor._nnz())
            nbytes = nonzeros * (tensor.element_size() + 8 * tensor.dim())
            shape = (math.prod(tensor.shape[:-1]), tensor.shape[-1])
            known = recorder.track(tensor, "pytorch", dtype_name(tensor), shape, nbytes, host)
            known.nonzeros = nonzeros
            return known
        nbytes = 0 if owner is tensor else owner.nbytes()
        count = nbytes // tensor.element_size()
        whole = not tensor.is_nested and tensor.numel() == count
        sizes = tuple(tensor.shape) if whole else (count,)
        return recorder.track(owner, "pytorch", dtype_name(tensor), sizes, nbytes, host)

    def find(self, value: Any) -> list[Buffer] | None:
        tensors: Iterable[Tensor]
        if isinstance(value, Tensor):
            tensors = [value]
        elif isinstance(value, torch.nn.Module):
            tensors = [*value.parameters(), *value.buffers()]
        else:
            return None
        return [self.buffer(tensor) for tensor in tensors]

    def from_host(self, label: str, seconds: float, tensors: Iterable[Tensor]) -> None:
        """The host has made these, and the port copies each up when it is first used."""
        buffers = [self.buffer(tensor, host=True) for tensor in tensors]
        self.recorder.on_host(label, seconds, (), [b for b in buffers if b.host and b.flow is None])

    def to_host(self, label: str, seconds: float, tensor: Tensor) -> Buffer:
        """The port copies a tensor down. Gives the buffer of what is copied."""
        recorder = self.recorder
        buffer = self.buffer(tensor)
        nbytes = tensor.numel() * tensor.element_size()
        if (
            2 * nbytes <= buffer.nbytes and not buffer.host
        ):  # only the view, and not all that it is a view of
            whole, part = buffer, Type(dtype_name(tensor), tensor.shape)
            buffer = Buffer("pytorch", part.dtype, part.shape, nbytes)
            calls = [call_of("clone", f"{part}.clone()")]
            recorder.record("pytorch", calls, 0.0, [whole], [buffer])
        if not buffer.host:
            recorder.on_host(label, seconds, [buffer])
        return buffer

    def describe_all(self, values: Any, exact: tuple[type, ...]) -> tuple[Any, list[Buffer]]:
        """A key that says all that the code depends on, and the buffers on the GPU."""
        reads: list[Buffer] = []
        self.needs_gradient = False
        return self.describe(values, reads, exact), reads

    def describe(self, values: Any, reads: list[Buffer], exact: tuple[type, ...]) -> Any:
        key: list[Any] = []
        for value in values:
            kind = type(value)
            if isinstance(value, Tensor):
                buffer = self.buffer(value)
                if buffer.host:
                    if not value.dim():
                        key.append(float)
                        continue
                    self.recorder.upload(buffer)
                reads.append(buffer)
                key += (value.dtype, value.shape, buffer.nonzeros)
                if value.requires_grad:
                    self.needs_gradient = True
            elif kind is list or kind is tuple:
                key.append(self.describe(value, reads, exact))
            else:
                key.append(value if kind is bool or kind is str or kind in exact else kind)
        return tuple(key)

    def typed(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            buffer = self.buffer(value)
            return 2.0 if buffer.host else Type(dtype_name(value), value.shape, buffer.nonzeros)
        if isinstance(value, (list, tuple)):
            return tuple(self.typed(item) for item in value)
        return value if isinstance(value, (int, float, complex, str)) else None
