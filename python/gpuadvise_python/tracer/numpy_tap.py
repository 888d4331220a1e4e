"""NumPy and SciPy, as the rewritten code of the user's modules calls them.

The port is CuPy's: every array is on the GPU, and so is a scalar that an operation gives, which
the host has to wait for. Only views and items of an array that the host made stay on the host.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from time import perf_counter
from types import FrameType
from typing import Any

import numpy as np

from . import numpy_code, solvers
from .callees import PLAIN_TYPES, TWIN
from .calls import Buffer, Call, type_text, words
from .numpy_code import DTYPES, Array, Inexpressible, Sparse
from .places import Nest
from .recorder import Recorder, Thread
from .sites import Open, Site

ndarray = np.ndarray
ARRAYS = (ndarray, np.matrix, np.memmap)
MOST_SCALARS = 100_000  # they cannot be weakly referenced, so the latest are kept
MOST_CALLS = 4096  # kept for one site
LONGEST_LITERAL = 16
WRITE_FIRST = words(
    """fill sort partition put putmask place copyto fill_diagonal put_along_axis at shuffle"""
)


def install(recorder: Recorder) -> None:
    if recorder.tracing:
        recorder.numpy = NumPy(recorder)
        recorder.finders.append(recorder.numpy.find)


def is_sparse(kind: type) -> bool:
    return kind.__module__.startswith("scipy.sparse") and hasattr(kind, "tocsr")


def is_banded(matrix: Any) -> bool:
    """Whether neighbouring rows use neighbouring columns, so that a product reads in order."""
    if matrix.format not in ("csr", "csc") or not matrix.nnz:
        return matrix.format == "dia"
    middle = len(matrix.indptr) // 2
    starts = np.minimum(matrix.indptr[middle : middle + 65], len(matrix.indices) - 1)
    return len(starts) < 2 or bool(np.median(np.abs(np.diff(matrix.indices[starts]))) <= 8)


class NumPy:
    scalar = np.generic

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.scalars: dict[int, tuple[Any, Buffer]] = {}
        self.solver_calls: dict[object, list[Call]] = {}

    def handles(self, kind: type) -> bool:
        return kind in ARRAYS or issubclass(kind, np.generic) or is_sparse(kind)

    def method_name(self, receiver: Any, name: str) -> str:
        if isinstance(receiver, np.random.Generator if "numpy.random" in sys.modules else ()):
            return f"rng.{name}"
        if type(receiver).__name__ == "RandomState":
            return f"np.random.{name}"
        if isinstance(receiver, np.ufunc):
            return f"np.{receiver.__name__}.{name}"
        return name if self.handles(type(receiver)) else ""

    # Memory

    def buffer(self, array: Any, host: bool = False) -> Buffer:
        buffers = self.recorder.buffers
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
        raise Inexpressible

    def results(self, result: Any, reads: list[Buffer], writes: list[Buffer]) -> Any:
        """Adds the new buffers of a result to `writes`, and gives its type."""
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
        return None

    # Operations. Each gives False if it is work for the host after all.

    def operator(
        self,
        site: Site,
        thread: Thread,
        nest: Nest,
        act: Callable[..., Any],
        operands: tuple[Any, ...],
        result: Any,
        seconds: float,
    ) -> bool:
        reads: list[Buffer] = []
        writes: list[Buffer] = []
        stores = act is operator.setitem
        try:
            given = tuple([self.describe(operand, reads, False) for operand in operands])
        except Inexpressible:
            return False
        if not reads or (act is operator.getitem and self.stays_on_host(reads, result)):
            self.scalars.pop(id(result), None)  # np.True_ is one object, wherever it came from
            thread.python += seconds
            return True
        if stores and len(reads) == 1 and reads[0].host:
            return False
        if stores or (result is operands[0] and isinstance(result, ndarray)):
            writes.append(reads[0])
        made = self.results(result, reads, writes)
        if stores:  # what the slices select is in no description
            made = numpy_code.slice_lengths(operands[0], operands[1])
        key = (given, made, act)
        call = site.calls.get(key)
        if call is None:
            try:
                call = numpy_code.of_operator(site, act, operands, given, result)
            except Inexpressible:
                return False
            self.keep(site, key, call, operands)
        self.add(site, thread, nest, call, seconds, reads, writes)
        return True

    def function(
        self, site: Site, thread: Thread, nest: Nest, opened: Open, result: Any, seconds: float
    ) -> bool:
        callee, keywords = opened.callee, opened.keywords
        if callee.kind != TWIN:
            return False
        arguments = (opened.receiver, *opened.arguments) if callee.is_method else opened.arguments
        reads: list[Buffer] = []
        writes: list[Buffer] = []
        if callee.prepare is solvers.count_iterations:
            return self.solver(site, thread, nest, opened, result, seconds)
        try:
            given = tuple([self.describe(value, reads, callee.has_sizes) for value in arguments])
            named = tuple([(k, self.describe(v, reads, True)) for k, v in keywords.items()])
        except Inexpressible:
            return False
        bare = callee.name.rpartition(".")[2]
        if not reads and bare in ("array", "asarray", "copy"):
            return False  # the host builds it from a list
        unchanged = arguments and result is arguments[0] and bare.startswith(("as", "atleast"))
        idle = not reads and (callee.is_method or callee.name == "abs")
        if unchanged or idle or (reads and self.stays_on_host(reads, result, bare)):
            thread.python += seconds
            return True
        if reads and bare in WRITE_FIRST and result is None:
            writes.append(reads[0])
        for value in (*arguments[1:], *keywords.values()):
            if value is result and isinstance(value, ndarray):
                writes.append(self.buffer(value))
        key = (given, named, self.results(result, reads, writes), callee.name)
        call = site.calls.get(key)
        if call is None:
            try:
                call = numpy_code.of_function(
                    site, callee, arguments, given, keywords, named, result
                )
            except Inexpressible:
                return False
            self.keep(site, key, call, arguments if callee.is_method else (None, *arguments))
        self.add(site, thread, nest, call, seconds, reads, writes)
        return True

    def solver(
        self, site: Site, thread: Thread, nest: Nest, opened: Open, result: Any, seconds: float
    ) -> bool:
        given = dict(zip(("A", "b"), opened.arguments)) | opened.keywords
        iterations = solvers.iterations_of(opened.keywords, result)
        reads: list[Buffer] = []
        writes: list[Buffer] = []
        writer = numpy_code.Writer(site, exact=False)
        try:
            for value in (given[key] for key in ("A", "M") if given.get(key) is not None):
                writer.text(value, self.describe(value, reads, False))
            self.describe(given["b"], reads, False)
        except Inexpressible:  # a LinearOperator, whose products are the user's callbacks
            return False
        self.results(result[0], reads, writes)
        key = (opened.callee.name, iterations, *writer.operands)
        if key not in self.solver_calls:
            vectors = [numpy_code.result_text(np.ravel(v)) for v in (result[0], given["b"])]
            self.solver_calls[key] = solvers.calls_of(
                opened.callee.name, iterations, writer.operands, *vectors
            )
        site.region.first_operation()
        for buffer in reads:
            self.recorder.upload(buffer)
        calls = self.solver_calls[key]
        self.recorder.add(thread, site.line, nest, "numpy", False, calls, seconds, reads, writes)
        return True

    def stays_on_host(self, reads: list[Buffer], result: Any, function: str = "") -> bool:
        if not reads[0].host or len(reads) > 1:
            return False
        if isinstance(result, ndarray):
            return result.base is not None and self.buffer(result) is reads[0]
        return function in ("", "item", "tolist")

    def keep(self, site: Site, key: object, call: Call, operands: Sequence[Any]) -> None:
        if not site.region.has_operations:
            site.region.first_operation()
        if len(site.calls) >= MOST_CALLS:
            site.calls.clear()
        site.calls[key] = call
        for name, operand in zip(site.names, operands):
            for buffer in self.find(operand) or ():
                buffer.name = buffer.name or (name if buffer.flow is None else "")

    def add(
        self,
        site: Site,
        thread: Thread,
        nest: Nest,
        call: Call,
        seconds: float,
        reads: list[Buffer],
        writes: list[Buffer],
    ) -> None:
        recorder = self.recorder
        for buffer in reads:
            if buffer.host and buffer.library == "numpy":
                recorder.upload(buffer)
        recorder.add(thread, site.line, nest, "numpy", False, (call,), seconds, reads, writes)

    def wait(self, site: Site, frame: FrameType, value: Any, how: str, position: int) -> None:
        """The interpreter needs the value of a scalar, which the port has on the GPU."""
        now, recorder = perf_counter(), self.recorder
        buffer = self.scalar_buffer(value) if isinstance(value, np.generic) else None
        if type(value) is ndarray and value.size == 1:
            buffer = self.buffer(value, host=True)
        if buffer is None or buffer.host or not recorder.on:
            return
        thread = recorder.thread()
        thread.python += recorder.gap(thread, now)
        key = (buffer.dtype, position)
        call = site.calls.get(key)
        if call is None:
            if how not in ("int", "bool"):
                how = "bool" if buffer.dtype == "bool" else "float"
            child = site.children[position] if position < len(site.children) else None
            operands = [type_text(buffer.dtype, ())]
            call = Call(how, how + "({0})", operands, names=[child], waits=True)
            self.keep(site, key, call, ())
        self.add(site, thread, site.nest(thread, frame), call, 0.0, [buffer], [])
        recorder.resume(thread)

    def items(self, site: Site, value: Any) -> Any:
        """What to iterate over in place of `value`, so that each item is seen."""
        if type(value) is not ndarray or not value.ndim or value.dtype not in DTYPES:
            return value
        return value if self.buffer(value).host else self.each(site, value)

    def each(self, site: Site, array: Any) -> Iterator[Any]:
        recorder = self.recorder
        operand = type_text(DTYPES[array.dtype], array.shape)
        call = site.calls.get(operand)
        if call is None:
            result = type_text(DTYPES[array.dtype], array.shape[1:])
            call = Call("[]", "{0}[0]", [operand], result, size=0)
            self.keep(site, operand, call, ())
        for item in array:
            if recorder.on:
                recorder.begin()
                made = [self.new_scalar(item)] if array.ndim == 1 else []
                recorder.record("numpy", (call,), 0.0, [self.buffer(array)], made)
            yield item

    def parts_read(self, site: Site, thread: Thread, nest: Nest, arguments: Any) -> list[Any]:
        """The host gets a copy of a small view, and not of the whole array that it is of."""
        parts = list(arguments)
        for position, value in enumerate(parts):
            if type(value) is ndarray and value.base is not None and value.dtype in DTYPES:
                whole = self.buffer(value, host=True)
                if not whole.host and whole.library == "numpy" and 2 * value.nbytes < whole.nbytes:
                    dtype = DTYPES[value.dtype]
                    text = type_text(dtype, value.shape)
                    call = site.calls.get(text) or Call("copy", "{0}.copy()", [text], text)
                    self.keep(site, text, call, ())
                    part = parts[position] = Buffer("numpy", dtype, value.shape, value.nbytes)
                    self.add(site, thread, nest, call, 0.0, [whole], [part])
        return parts
