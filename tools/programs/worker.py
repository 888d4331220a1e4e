"""One process that runs one program, or its port: worker.py PROGRAM cpu|gpu RESULTS.

It prepares, prints a line, and waits for a line before it times anything.
"""

from __future__ import annotations

import copy
import gc
import importlib
import inspect
import os
import pickle
import sys
import time
import types
from pathlib import Path
from typing import Any, Callable

import numpy as np

from tools.programs.ports import port_of, runtime_of


class Host:
    def upload(self, value: Any) -> Any:
        return value

    def download(self, value: Any) -> Any:
        return value

    def wait(self) -> None:
        pass

    def take_peak(self) -> int | None:
        """The most device memory in use since the last call, where the library knows it."""
        return None


class Cupy(Host):
    def __init__(self) -> None:
        import cupy
        import cupyx.scipy.sparse
        import scipy.sparse

        self.cupy, self.sparse, self.host_sparse = cupy, cupyx.scipy.sparse, scipy.sparse

    def upload(self, value: Any) -> Any:
        if self.host_sparse.issparse(value):
            return self.sparse.csr_matrix(value)
        return self.cupy.asarray(value) if isinstance(value, np.ndarray) else value

    def download(self, value: Any) -> Any:
        return value.get() if isinstance(value, self.cupy.ndarray) else value

    def wait(self) -> None:
        self.cupy.cuda.runtime.deviceSynchronize()


class Torch(Host):
    def __init__(self) -> None:
        import torch

        self.torch = torch

    def upload(self, value: Any) -> Any:
        moves = isinstance(value, (self.torch.Tensor, self.torch.nn.Module))
        return value.to("cuda") if moves else value

    def download(self, value: Any) -> Any:
        return value.cpu() if isinstance(value, self.torch.Tensor) else value

    def wait(self) -> None:
        self.torch.cuda.synchronize()

    def take_peak(self) -> int:
        peak = self.torch.cuda.max_memory_allocated()
        self.torch.cuda.reset_peak_memory_stats()
        return peak


def walk(value: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: walk(item, convert) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(walk(item, convert) for item in value)
    return convert(value)


def vectors(result: Any) -> list[np.ndarray]:
    """A flat vector for each thing that `run` returned."""

    def flat(value: Any) -> np.ndarray:
        if isinstance(value, dict):
            value = [value[key] for key in sorted(value)]
        if isinstance(value, (list, tuple)):
            return np.concatenate([flat(item) for item in value])
        return np.asarray(value.numpy() if hasattr(value, "numpy") else value).ravel()

    return [flat(part) for part in (result if isinstance(result, tuple) else [result])]


def load(name: str, source: str) -> types.ModuleType:
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(source, name, "exec"), vars(module))
    return module


def enough(times: list[float]) -> bool:
    total = sum(times)
    return len(times) >= 9 or (len(times) >= 3 and total > 0.5) or (len(times) >= 2 and total > 4)


def main(path: Path, side: str, results: Path) -> None:
    runtime = runtime_of(path)
    program = timed = load(path.stem, path.read_text())
    device = Host()
    if side == "gpu" and runtime != "jax":
        timed = load(f"{path.stem}_port", port_of(path))
        device = Cupy() if runtime == "numpy" else Torch()
    if runtime == "pytorch":
        importlib.import_module("torch._dynamo")  # optimisers would, on their first use
        # `setup` builds its modules on the host, from the port's classes.
        vars(program).update(inspect.getmembers(timed, inspect.isclass))
    seeded = "seed" in inspect.signature(program.run).parameters
    inputs = {size: program.setup(size) for size in program.SIZES}

    def once(size: str, seed: int) -> tuple[float, list[np.ndarray]]:
        arguments = copy.deepcopy(inputs[size])
        gc.collect()
        device.wait()
        start = time.perf_counter()
        result = timed.run(*map(device.upload, arguments), **({"seed": seed} if seeded else {}))
        result = walk(result, device.download)
        device.wait()
        return time.perf_counter() - start, vectors(result)

    # Kernels are compiled now, beside the other processes' own.
    if side == "gpu" or runtime == "jax":
        for size in inputs:
            once(size, 0)
    gc.freeze()
    print("ready", flush=True)
    if not sys.stdin.readline():
        return
    rows = {}
    for size in inputs:
        gc.collect()
        device.take_peak()
        outputs, peak = [once(size, 0)[1]], device.take_peak()
        times: list[float] = []
        while not enough(times):
            seconds, output = once(size, len(times) + 1)
            times.append(seconds)
            outputs += [output] * seeded
        rows[size] = {"times": times, "outputs": outputs, "peak": peak}
    results.write_bytes(pickle.dumps(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
    os._exit(0)  # the libraries take seconds to shut down
