"""The runtimes whose stages are loops: C++ with OpenMP, CUDA and Numba."""

from __future__ import annotations

import ctypes
import math
import os
import subprocess
import tempfile
import weakref
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .runtime import Runtime


class Buffer(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    data: Any  # flat, in the form that the loops take


class Loops(Runtime):
    """Buffers are allocated once, as they are in hand-written loops."""

    allocate: Callable[..., Buffer]

    def buffer(self, name: str, shape: tuple[int, ...], dtype: str, *inputs: Any) -> Buffer:
        """Where what this gave last time is now an input, buffers take turns."""
        buffer = self.once((name, shape, dtype), self.allocate, shape, dtype)
        taken = any(buffer is other for other in inputs)
        return self.buffer(name + "'", shape, dtype, *inputs) if taken else buffer

    def read(self, x: Any) -> Any:
        return super().read(self.get(x, "read") if isinstance(x, Buffer) else x)

    def number(self, x: Any, name: str, dtype: str) -> Buffer:
        """A number that the host has worked out, for a loop."""
        return self.put(np.array(x, dtype), name)

    def expect(self, buffer: Buffer, shape: tuple[int, ...], dtype: str) -> None:
        if buffer.shape != shape or buffer.dtype != dtype:
            raise ValueError(f"a loop over {dtype} {shape} got {buffer.dtype} {buffer.shape}")

    def landing(self, buffer: Buffer, name: str) -> Any:
        """The host array that a download fills."""

        def make() -> Any:
            array = np.zeros(buffer.shape, buffer.dtype)
            return self.pin(array) if self.pinned else array

        return self.once(("host", name, buffer.shape, buffer.dtype), make)


class Native(Loops):
    """Compiles the source: with $CXX and OpenMP for the CPU, and with nvcc for the GPU."""

    def load(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self.build(self.source, Path(folder, "stages.so"))
            self.library = ctypes.CDLL(str(Path(folder, "stages.so")))

    def build(self, source: str, target: Path) -> None:
        command = [os.environ.get("CXX", "c++"), "-march=native", "-ffast-math", "-fopenmp"]
        if self.gpu:
            command = ["nvcc", "-x", "cu", "-arch=native", "--extended-lambda", "-Xcompiler"]
        target.with_suffix(".cpp").write_text(source)
        command += [
            "-fPIC",
            "-O3",
            "-std=c++17",
            "-shared",
            f"{target.stem}.cpp",
            "-o",
            target.name,
        ]
        subprocess.run(command, cwd=target.parent, check=True)

    def call(self, name: str, *arguments: Any) -> None:
        error = getattr(self.library, name)(*arguments)
        if error:
            raise RuntimeError(f"CUDA error {error} in {name}")

    def launch(self, name: str, *buffers: Buffer) -> None:
        self.call(name, *[buffer.data for buffer in buffers])

    def reserve(self, size: int, pinned: bool) -> Any:
        address = ctypes.c_void_p()
        self.call("reserve", ctypes.byref(address), ctypes.c_long(size), pinned)
        if not pinned:
            weakref.finalize(address, self.library.release, ctypes.c_void_p(address.value))
        return address

    def allocate(self, shape: tuple[int, ...], dtype: str) -> Buffer:
        if not self.gpu:
            return self.put(np.zeros(shape, dtype), "")
        size = math.prod(shape) * np.dtype(dtype).itemsize
        return Buffer(shape, dtype, self.reserve(size, pinned=False))

    def put(self, array: Any, name: str) -> Buffer:
        array = np.require(array, requirements="C" if self.gpu else ["C", "W"])
        address = array.ctypes.data_as(ctypes.c_void_p)
        if not self.gpu:
            address.array = array
            return Buffer(array.shape, array.dtype.name, address)
        buffer = self.buffer("copy of " + name, array.shape, array.dtype.name)
        self.call("transfer", buffer.data, address, ctypes.c_long(array.nbytes), False)
        return buffer

    def get(self, array: Buffer, name: str) -> Any:
        if not self.gpu:
            return array.data.array
        host = self.landing(array, name)
        address = ctypes.c_void_p(host.ctypes.data)
        self.call("transfer", address, array.data, ctypes.c_long(host.nbytes), True)
        return host

    def wait(self, arrays: Iterable[Any]) -> None:
        if self.gpu:
            self.call("finish")

    def pin(self, array: Any) -> Any:
        memory = (ctypes.c_char * array.nbytes).from_address(self.reserve(array.nbytes, True).value)
        pinned = np.frombuffer(memory, array.dtype).reshape(array.shape)
        pinned[...] = array
        return pinned

    def use_stream(self, number: int) -> None:
        self.lane = number
        self.call("use_stream", number)


class Numba(Loops):
    """Compiles each loop: to threads on the CPU, and with numba.cuda for the GPU."""

    def load(self) -> None:
        import numba

        self.numba, self.threads = numba, numba.get_num_threads()
        if self.gpu:
            vars(np).setdefault("row_stack", np.vstack)  # numba-cuda needs it; NumPy 2.5 has none
            from numba import cuda

            self.cuda, self.streams = cuda, [cuda.stream(), cuda.stream()]

    def jit(self, function: Callable[..., Any]) -> Any:
        if self.gpu:
            return self.cuda.jit(device=True)(function)
        return self.numba.njit(fastmath=True, error_model="numpy", forceinline=True)(function)

    def looped(self, element: Callable[[int, int, Any], Any]) -> Any:
        at, threads, prange = self.jit(element), self.threads, self.numba.prange
        cuda = self.cuda if self.gpu else None

        def kernel(rows: int, columns: int, arguments: Any) -> None:
            k = cuda.grid(1)  # type: ignore[union-attr]
            if k < rows * columns:
                at(k // columns, k % columns, arguments)

        def loop(rows: int, columns: int, arguments: Any) -> None:
            parts = threads if rows < 4 * threads else 1
            for k in prange(rows * parts):
                row, part = divmod(np.int64(k), parts)
                for column in range(columns * part // parts, columns * (part + 1) // parts):
                    at(row, column, arguments)

        return cuda.jit(kernel) if cuda else self.numba.njit(parallel=True, fastmath=True)(loop)

    def start(self, loop: Any, rows: int, columns: int, arguments: Sequence[Any]) -> None:
        if self.gpu:
            loop = loop[-(-rows * columns // 256), 256, self.streams[self.lane]]
        loop(rows, columns, tuple(a.data if isinstance(a, Buffer) else a for a in arguments))

    def each(self, rows: int, columns: int, element: Any, *arguments: Any) -> None:
        def compile_loop() -> Any:
            at = self.jit(element)
            return self.looped(lambda row, column, given: at(row, column, *given))

        self.start(self.once(element, compile_loop), rows, columns, arguments)

    def reduce_rows(
        self, out: Buffer, length: int, across: bool, combine: Any, element: Any, *arguments: Any
    ) -> None:
        """out[row] combines a row's `length` elements: in parts, and then the parts.

        With `across`, neighbouring rows lie side by side in memory, and are read together.
        """

        def compile_part() -> Any:
            at, join, strided = self.jit(element), self.jit(combine), self.gpu and not across

            def reduce_part(a: int, b: int, given: Any) -> None:
                row, part = (b, a) if across else (a, b)
                (rows, parts, n, to), rest = given[:4], given[4:]
                first, end, step = n * part // parts, n * (part + 1) // parts, 1
                if strided:
                    first, end, step = part, n, parts
                total = at(row, first, *rest)
                for k in range(first + step, end, step):
                    total = join(total, at(row, k, *rest))
                to[a * (rows if across else parts) + b] = total

            return self.looped(reduce_part)

        rows, parts = math.prod(out.shape), -(-length // 64)
        if not across:
            parts = min(parts, max(32, 2**20 // rows) if self.gpu else -(-self.threads // rows))
        grid = (parts, rows) if across else (rows, parts)
        to = out if parts == 1 else self.buffer("parts", grid, out.dtype)
        loop = self.once((element, combine, across), compile_part)
        self.start(loop, *grid, [rows, parts, length, to, *arguments])
        if parts > 1:
            steps = (1, rows) if across else (parts, 1)
            self.reduce_rows(out, parts, across, combine, read_part, *steps, to)

    def allocate(self, shape: tuple[int, ...], dtype: str) -> Buffer:
        empty = self.cuda.device_array if self.gpu else np.zeros
        return Buffer(shape, dtype, empty(math.prod(shape), dtype))

    def put(self, array: Any, name: str) -> Buffer:
        array = np.require(array, requirements="C" if self.gpu else ["C", "W"])
        if not self.gpu:
            return Buffer(array.shape, array.dtype.name, array.reshape(-1))
        buffer = self.buffer("copy of " + name, array.shape, array.dtype.name)
        buffer.data.copy_to_device(array.reshape(-1), self.streams[self.lane])
        return buffer

    def get(self, array: Buffer, name: str) -> Any:
        if not self.gpu:
            return array.data.reshape(array.shape)
        host = self.landing(array, name)
        array.data.copy_to_host(host.reshape(-1), self.streams[self.lane])
        self.streams[self.lane].synchronize()
        return host

    def wait(self, arrays: Iterable[Any]) -> None:
        if self.gpu:
            self.cuda.synchronize()

    def pin(self, array: Any) -> Any:
        pinned = self.cuda.pinned_array(array.size, array.dtype).reshape(array.shape)
        pinned[...] = array
        return pinned


def read_part(row: int, column: int, row_step: int, column_step: int, parts: Any) -> Any:
    return parts[row * row_step + column * column_step]


def combine_sum(a: Any, b: Any) -> Any:
    return a + b


def combine_prod(a: Any, b: Any) -> Any:
    return a * b


def combine_max(a: Any, b: Any) -> Any:
    return a if a > b else b  # numba-cuda cannot compile max(a, b) under Numba 0.68


def combine_min(a: Any, b: Any) -> Any:
    return a if a < b else b
