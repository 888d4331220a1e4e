"""The memory behind NumPy and SciPy values, and descriptions of them."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from .callees import PLAIN_TYPES, is_tree
from .calls import Buffer
from .numpy_code import DTYPES, Array, Inexpressible, Sparse
from .recorder import Recorder

ndarray = np.ndarray
ARRAYS = (ndarray, np.matrix, np.memmap)
MOST_SCALARS = 100_000  # they cannot be weakly referenced, so the latest are kept
LONGEST_LITERAL = 16


def is_sparse(kind: type) -> bool:
    return kind.__module__.startswith("scipy.sparse") and hasattr(kind, "tocsr")


def is_banded(matrix: Any) -> bool:
    """Whether neighbouring rows use neighbouring columns, so that a product reads in order."""
    if matrix.format not in ("csr", "csc") or not matrix.nnz:
        return matrix.format == "dia"
    middle = len(matrix.indptr) // 2
    starts = np.minimum(matrix.indptr[middle : middle + 65], len(matrix.indices) - 1)
    return len(starts) < 2 or bool(np.median(np.abs(np.diff(matrix.indices[starts]))) <= 8)


class Values:
    scalar = np.generic

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.scalars: dict[int, tuple[Any, Buffer]] = {}
        self.sizes: list[Buffer] = []  # the scalars that `describe` has taken for sizes

    def handles(self, kind: type) -> bool:
        return kind in ARRAYS or issubclass(kind, np.generic) or is_sparse(kind)

    def method_name(self, receiver: Any, name: str) -> str:
        if isinstance(receiver, np.random.Generator if "numpy.random" in sys.modules else ()):
            return f"rng.{name}"
        if type(receiver).__name__ == "RandomState":
            return f"np.random.{name}"
        if isinstance(receiver, np.ufunc):
            return f"np.{receiver.__name__}.{name}"
        if is_tree(type(receiver)):  # CuPy's other searches keep a slot for every pair of points
            return name if name == "query" else ""
        return name if self.handles(type(receiver)) else ""

    # Memory

    def buffer(self, array: Any, host: bool = False) -> Buffer:
        buffers = self.recorder.buffers
        known = buffers.get(id(array.base))
        if known is not None:
            return known
        owner = link = array
        while link is not None:
            known = buffers.get(id(link))
            if known is not None:
                return known
            if isinstance(link, ndarray):
                owner, link = link, link.base
            else:  # as_strided puts an object of its own between a view and its array
                link = link.base if type(link).__name__ == "DummyArray" else None
        dtype = DTYPES.get(owner.dtype)
        shape = owner.shape if dtype else (owner.nbytes,)
        host = host or isinstance(owner, np.memmap)
        return self.recorder.track(owner, "numpy", dtype or "uint8", shape, owner.nbytes, host)

    def sparse_buffer(self, matrix: Any, host: bool = False) -> Buffer:
        packed = matrix.format in ("csr", "csc", "coo")
        owner = matrix.data if packed else matrix  # its transpose shares the data
        while isinstance(getattr(owner, "base", None), ndarray):
            owner = owner.base
        buffer = self.recorder.buffers.get(id(owner))
        if buffer is None:
            nbytes = matrix.nnz * (matrix.dtype.itemsize + 4) + 4 * matrix.shape[0]
            dtype = DTYPES.get(matrix.dtype, "fp64")
            buffer = self.recorder.track(owner, "numpy", dtype, matrix.shape, nbytes, host)
        if not buffer.nonzeros and buffer.flow is None:
            buffer.shape = matrix.shape[:: -1 if matrix.format == "csc" else 1]
            buffer.nonzeros, buffer.banded = max(1, matrix.nnz), is_banded(matrix)
        return buffer

    def tree_buffer(self, tree: Any) -> Buffer:
        """A tree cannot be weakly referenced, but its array of positions lives as long."""
        return self.recorder.track(tree.indices, "numpy", "fp64", tree.data.shape, tree.data.nbytes)

    def new_scalar(self, value: Any) -> Buffer:
        if len(self.scalars) > MOST_SCALARS:
            self.scalars = dict(list(self.scalars.items())[MOST_SCALARS // 2 :])
        buffer = Buffer("numpy", DTYPES.get(value.dtype, "fp64"), (), value.itemsize)
        self.scalars[id(value)] = value, buffer
        return buffer

    def scalar_buffer(self, value: Any) -> Buffer | None:
        """None for a scalar that the host made. One from a pass that was skipped is not known."""
        held = self.scalars.get(id(value))
        if held is None and self.recorder.samplers and value.dtype in DTYPES:
            return self.new_scalar(value)
        return held and held[1]

    def find(self, value: Any) -> list[Buffer] | None:
        if type(value) in PLAIN_TYPES:
            return None
        if isinstance(value, Buffer):
            return [value]
        if isinstance(value, ndarray):
            return [self.buffer(value, host=True)]
        if id(value) in self.scalars:
            return [self.scalars[id(value)][1]]
        if is_tree(type(value)):
            return [self.tree_buffer(value)]
        return [self.sparse_buffer(value, host=True)] if is_sparse(type(value)) else None

    def is_view(self, part: Any, whole: Any) -> bool:
        both = type(part) is ndarray and type(whole) is ndarray
        return both and part.base is not None and self.buffer(part) is self.buffer(whole)

    def release(self, value: Any) -> bool:
        """Drops the weak reference to an array. False for anything else."""
        reference = self.recorder.watched.get(id(value))
        if reference is not None and isinstance(value, ndarray):
            reference.__callback__(reference)
        return isinstance(value, ndarray)

    # Describing values. A description is hashable, and says all that the code depends on.

    def describe(self, value: Any, reads: list[Buffer], exact: bool) -> Any:
        kind = type(value)
        if kind is ndarray or kind in ARRAYS:
            reads.append(self.recorder.buffers.get(id(value)) or self.buffer(value))
            return (Array, value.dtype, value.shape, value.strides)
        if kind is float or kind is int:
            return value if exact and kind is int else kind
        if kind is tuple or kind is list:
            if len(value) > LONGEST_LITERAL and not self.recorder.buffers_in(value[0]):
                raise Inexpressible
            return (kind, *[self.describe(item, reads, exact) for item in value])
        if kind is slice:
            return slice
        if isinstance(value, np.generic):
            buffer = self.scalar_buffer(value)
            if buffer is None:
                return self.describe(value.item(), reads, exact)
            if exact and isinstance(value, np.integer):  # a size, which the host has to learn
                self.sizes.append(buffer)
                return value.item()
            reads.append(buffer)
            return (Array, value.dtype, (), ())
        if kind is bool:
            return (bool, value)
        if kind is str or value is None or value is ... or kind is complex:
            return kind if kind is complex else (str, value)
        if isinstance(value, (type, np.dtype)):
            return (np.dtype, value)
        if is_sparse(kind):
            reads.append(self.sparse_buffer(value))
            layout = value.format == "csc", reads[-1].banded
            return (Sparse, value.dtype, value.shape, max(1, value.nnz), *layout)
        if is_tree(kind):
            reads.append(self.tree_buffer(value))
            return (Array, value.data.dtype, value.data.shape, value.data.strides)
        raise Inexpressible

    def results(self, result: Any, reads: list[Buffer], writes: list[Buffer]) -> Any:
        """Adds the new buffers of a result to `writes`, and gives its type."""
        if type(result) is ndarray and result.base is None and result.dtype in DTYPES:
            dtype, shape = result.dtype, result.shape
            buffer = self.recorder.track(result, "numpy", DTYPES[dtype], shape, result.nbytes)
            if buffer.flow is None and buffer not in reads:
                writes.append(buffer)
            return (dtype, shape)
        if isinstance(result, ndarray):
            buffer = self.buffer(result)
            if buffer.flow is None and buffer not in reads:
                writes.append(buffer)
            return (result.dtype, result.shape)
        if isinstance(result, np.generic):
            writes.append(self.new_scalar(result))
            return (result.dtype, ())
        if isinstance(result, (tuple, list)) and len(result) < 1000:
            return tuple([self.results(item, reads, writes) for item in result])
        if is_sparse(type(result)):
            buffer = self.sparse_buffer(result)
            if buffer.flow is None and buffer not in reads:
                writes.append(buffer)
            return (result.dtype, (result.nnz,))
        if is_tree(type(result)):
            writes.append(self.tree_buffer(result))
        return None
