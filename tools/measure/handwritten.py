"""Jobs whose kernels were written by hand, in Numba and in C++, as ground truth for the model."""

import ctypes
import importlib
import math
import os
import types
from pathlib import Path
from typing import Any

from gpuadvise_python.runner import with_loops
from gpuadvise_python.runner.job import Batch, Job, Stage, Version

from . import ports
from .host import NATIVE

BLOCK_1D, BLOCK_2D = (256,), (32, 8)
LOOPS = ("each", "rows", "columns", "accumulate")

Buffers = dict[str, Any]


class NumbaPorts(with_loops.Numba):
    """`njit(parallel=True)` with Numba's other defaults, and `cuda.jit` with a thread an index."""

    def translate(self, kernel: Any) -> Any:
        """The kernel with this device's meaning of the loops, under a cache name of its own."""
        prange, jit = self.numba.prange, self.numba.njit(parallel=True, cache=True)
        loops = [prange, prange, range, self.numba.njit(ports.accumulate)]
        if self.gpu:
            module = importlib.import_module(f"{__package__}.cuda_loops")
            loops, jit = [getattr(module, name) for name in LOOPS], self.cuda.jit(cache=True)
        names = kernel.__globals__ | dict(zip(LOOPS, loops))
        copy = types.FunctionType(kernel.__code__, names, kernel.__name__)
        copy.__qualname__ = f"{kernel.__name__}_{'cuda' if self.gpu else 'cpu'}"
        return jit(copy)

    def configure(self, kernel: Any, extent: tuple[int, ...]) -> Any:
        compiled, block = self.translate(kernel), BLOCK_1D if len(extent) == 1 else BLOCK_2D
        grid = tuple(math.ceil(n / b) for n, b in zip(reversed(extent), block))
        return compiled[grid, block, self.streams[0]] if self.gpu else compiled

    def launch(self, kernel: Any, extent: tuple[int, ...], *arguments: Any) -> None:
        """Runs a kernel whose parallel loops have that extent."""
        self.once((kernel, extent), self.configure, kernel, extent)(*arguments)

    def iterate(self, name: str, buffers: Buffers, params: Any, count: int) -> Buffers:
        def shaped(buffer: Any) -> tuple[Any, Any]:
            return buffer.data.reshape(buffer.shape), buffer

        pairs = [self.once(id(buffer), shaped, buffer) for buffer in buffers.values()]
        arrays, iteration = {n: p[0] for n, p in zip(buffers, pairs)}, ports.PORTS[name].iteration
        for _ in range(count):
            iteration(self.launch, arrays, params)
        owners = {id(array): buffer for array, buffer in pairs}
        return {key: owners[id(array)] for key, array in arrays.items()}


class NativePorts(with_loops.Native):
    """native/kernels.cpp as OpenMP or as CUDA. The iterations run inside one call."""

    def load(self) -> None:
        loops = Path(with_loops.__file__).with_name("loops.cuh")
        target = Path(os.environ["PORTS_CACHE_DIR"], f"kernels-{'gpu' if self.gpu else 'cpu'}.so")
        changed = max(source.stat().st_mtime for source in (loops, *NATIVE.iterdir()))
        if not target.exists() or target.stat().st_mtime < changed:
            self.build(f'#include "{loops}"\n#include "{NATIVE}/kernels.cpp"\n', target)
        self.library = ctypes.CDLL(str(target))

    def iterate(self, name: str, buffers: Buffers, params: Any, count: int) -> Buffers:
        owners = {buffer.data.value: buffer for buffer in buffers.values()}
        addresses = (ctypes.c_void_p * len(buffers))(*owners)
        values = self.once("params", lambda: (ctypes.c_double * len(params))(*params.values()))
        self.call(
            f"{name.replace('-', '_')}_{self.precision}", addresses, values, ctypes.c_long(count)
        )
        return dict(zip(buffers, map(owners.get, addresses)))


def ported(job: Job, name: str, runtime: str, spec: dict[str, Any]) -> Job:
    """The job with the same inputs, and the port of that name in place of its stages."""
    params: dict[str, Any] = {}
    for param, count in spec["params"].items():
        params[param] = eval(str(count), {}, params)
    scratch = {
        key: eval(f"({shape},)", {}, params) for key, shape in ports.PORTS[name].scratch.items()
    }

    def iterations(xp: Any, *inputs: Any) -> list[Any]:
        buffers = dict(zip(spec["arrays"], inputs))
        for key, shape in scratch.items():
            buffers[key] = xp.buffer(key, shape, job.precision)
        buffers = xp.iterate(name, buffers, params, job.iterations)
        return [buffers[output] for output in job.outputs]

    stage = Stage(name, iterations, list(spec["arrays"]), job.outputs)
    version = Version(
        NumbaPorts if runtime == "numba" else NativePorts, Batch(1, {"iteration": [stage]})
    )
    return job._replace(cpu=version, gpu=version, iterations=1)
