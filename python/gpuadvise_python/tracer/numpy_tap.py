"""NumPy and SciPy, as the rewritten code of the user's modules calls them.

The port is CuPy's: every array is on the GPU, and so is a scalar that an operation gives, which
the host has to wait for. Only views and items of an array that the host made stay on the host.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from time import perf_counter
from types import FrameType
from typing import Any

import numpy as np

from . import numpy_code, solvers
from .callees import TWIN
from .calls import Buffer, Call, type_text, words
from .numpy_code import DTYPES, Array, Inexpressible
from .numpy_values import Values, ndarray
from .places import Nest
from .recorder import Recorder
from .sites import Open, Site
from .stages import Thread

BY_KIND = frozenset({int, float, slice})  # an operand whose value the cost does not depend on
MOST_CALLS = 4096  # kept for one site
LEARN_SIZE = Call("int", "int({0})", ["int64[()]"], waits=True)
WRITE_FIRST = words(
    """fill sort partition put putmask place copyto fill_diagonal put_along_axis at shuffle"""
)


def install(recorder: Recorder) -> None:
    if recorder.tracing:
        recorder.numpy = NumPy(recorder)
        recorder.finders.append(recorder.numpy.find)


class NumPy(Values):
    """Records operations. A method that gives False has found work for the host after all."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder)
        self.solver_calls: dict[object, list[Call]] = {}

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
        buffers = self.recorder.buffers
        given: list[Any] = []
        for operand in operands:
            kind = type(operand)
            if kind is ndarray:  # the commonest cases of `describe`, without its call
                reads.append(buffers.get(id(operand)) or self.buffer(operand))
                given.append((Array, operand.dtype, operand.shape, operand.strides))
            elif kind in BY_KIND:
                given.append(kind)
            elif kind is tuple and BY_KIND.issuperset(kinds := tuple(map(type, operand))):
                given.append((tuple, *kinds))
            else:
                try:
                    given.append(self.describe(operand, reads, False))
                except Inexpressible:
                    return False
        if not reads or (
            reads[0].host and act is operator.getitem and self.stays_on_host(reads, result)
        ):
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
        key = (made, act, *given)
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
        self.sizes.clear()
        exact = callee.has_sizes and not isinstance(opened.receiver, np.generic)
        try:
            given = tuple([self.describe(value, reads, exact) for value in arguments])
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
        for buffer in self.sizes:
            self.add(site, thread, nest, LEARN_SIZE, 0.0, [buffer], [])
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
        recorder.taps += 8  # for leaving the taps, and freeing what they made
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
