"""What a benchmark script runs, and the loop that runs it.

A script is assembled from the files in this folder: see ../parts.hpp for what is kept of them.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple


class Stage(NamedTuple):
    name: str
    function: Callable[..., list[Any]]
    reads: list[str]
    writes: list[str]
    repeat: int = 1
    when: str = "iteration"  # or "job start", "batch start", "batch end", "job end"
    host: type[Runtime] | None = None  # runs it on the CPU in both versions of the job


class Version(NamedTuple):
    runtime: type[Runtime]
    stages: list[Stage]
    batch_size: int = 1


class Job(NamedTuple):
    cpu: Version
    gpu: Version
    arrays: Callable[[], dict[str, Any]]
    outputs: list[str]
    precision: str
    transfer: str
    iterations: int = 1
    items: int = 1
    batch_arrays: Callable[[int], dict[str, Any]] = lambda batch: {}


class Runtime:
    """An array library on one device. Stages call it `xp`; what it lacks comes from `modules`."""

    modules: Sequence[Any] = ()

    def __init__(self, gpu: bool, precision: str) -> None:
        self.gpu, self.precision = gpu, precision

    def __getattr__(self, name: str) -> Any:
        for module in self.modules:
            if hasattr(module, name):
                setattr(self, name, getattr(module, name))
                return getattr(module, name)
        raise AttributeError(name)

    def compile(self, function: Callable[..., list[Any]], batch: int) -> Callable[..., list[Any]]:
        return partial(function, self, batch)

    def put(self, array: Any, name: str) -> Any:
        return array

    def get(self, array: Any, name: str) -> Any:
        return array

    def wait(self, arrays: Iterable[Any]) -> None:
        """Returns when the device has finished."""

    def pin(self, array: Any) -> Any:
        return array

    def use_stream(self, number: int) -> None:
        """Later copies and kernels go to one of two queues, which run side by side."""

    def picked(self, x: Any, index: Any) -> Any:
        return x[index]

    def assign(self, x: Any, index: Any, values: Any) -> Any:
        x[index] = values
        return x

    def take(self, x: Any, index: Any) -> Any:
        return x[index]

    def writable(self, x: Any) -> Any:
        return x


class Runner:
    """Runs one version of the job. An array is copied when its reader has no current copy."""

    def __init__(self, job: Job, gpu: bool) -> None:
        version = job.gpu if gpu else job.cpu
        self.job, self.size = job, version.batch_size
        self.pattern = job.transfer if gpu else "resident"
        self.device = version.runtime(gpu, job.precision)
        hosts = {} if gpu else {version.runtime: self.device}
        self.calls: dict[tuple[int, str], list[Any]] = {}
        sizes = {self.size, job.items % self.size} - {0}
        for stage in version.stages:
            if stage.host and stage.host not in hosts:
                hosts[stage.host] = stage.host(False, job.precision)
            runtime = hosts[stage.host] if stage.host else self.device
            for size in sizes:
                call = (stage, runtime, runtime.compile(stage.function, size))
                self.calls.setdefault((size, stage.when), []).append(call)
        # The current copies of each array, by who holds them. None is host memory.
        self.held: dict[Any, dict[str, Any]] = {r: {} for r in (None, self.device, *hosts.values())}
        self.home = self.device if self.pattern == "resident" else None
        self.inputs = self.prepare(job.arrays())
        self.batch_inputs = {size: self.prepare(job.batch_arrays(size)) for size in sizes}
        self.stage_times: dict[str, list[float]] | None = None
        self.pile: list[dict[str, Any]] = []  # only: pile, overlap
        self.stream: int = 0  # only: overlap

    def prepare(self, arrays: dict[str, Any]) -> dict[str, Any]:
        if self.home:
            return {name: self.device.put(array, name) for name, array in arrays.items()}
        for name, array in arrays.items():  # only: pinned
            arrays[name] = array if hasattr(array, "nnz") else self.device.pin(array)
        return arrays

    def store(self, holder: Runtime | None, arrays: Iterable[tuple[str, Any]]) -> None:
        for name, array in arrays:
            for copies in self.held.values():
                copies.pop(name, None)
            self.held[holder][name] = array

    def fetch(self, holder: Runtime | None, name: str) -> Any:
        copies = self.held[holder]
        if name not in copies:
            if holder:
                copies[name] = holder.put(self.fetch(None, name), name)
            else:
                owner = next(r for r, held in self.held.items() if name in held)
                copies[name] = owner.get(self.held[owner][name], name)
        return copies[name]

    def download(self) -> None:
        for name in self.job.outputs:
            if name in self.held[self.device]:
                self.fetch(None, name)

    def clock(self) -> float:
        """The time once all work is done, with that of the passes that sampling left out."""
        for holder, copies in self.held.items():
            if holder:
                holder.wait(copies.values())
        return time.perf_counter() + self.skipped

    def passes(self, count: int) -> Iterable[int]:
        return range(count) if count <= self.most else self.sample(count)

    def sample(self, count: int) -> Iterator[int]:
        """Runs `most` passes of a loop. The others count as those after the first, which copies."""
        self.sampled = True
        yield 0
        start = self.clock()
        yield from range(1, int(self.most))
        self.skipped += (self.clock() - start) / max(self.most - 1, 1) * (count - self.most)

    def run_stages(self, size: int, when: str) -> None:
        for stage, runtime, function in self.calls.get((size, when), ()):
            for _ in self.passes(stage.repeat):
                arrays = [self.fetch(runtime, name) for name in stage.reads]
                if self.stage_times is None or (size != self.size and when != "job end"):
                    self.store(runtime, zip(stage.writes, function(*arrays)))
                    continue
                start = self.clock()
                self.store(runtime, zip(stage.writes, function(*arrays)))
                self.stage_times.setdefault(stage.name, []).append(self.clock() - start)

    def run_batch(self, size: int) -> None:
        self.store(self.home, self.batch_inputs[size].items())
        self.run_stages(size, "batch start")
        for _ in self.passes(self.job.iterations):
            self.run_stages(size, "iteration")
            if self.pattern == "per-iteration":  # only: per-iteration
                self.download()
                for name in self.held[None]:
                    self.held[self.device].pop(name, None)
        self.run_stages(size, "batch end")
        if self.pattern == "once":  # only: pile
            self.pile.append(self.batch_outputs())
        if self.pattern == "per-batch":  # only: overlap
            # The previous batch's outputs come down while this batch's kernels run.
            outputs, self.pile = self.pile, [self.batch_outputs()]
            self.next_stream()
            for earlier in outputs:
                self.bring_down(earlier)
            return
        if self.pattern == "once":  # only: overlap
            self.next_stream()
        if self.pattern in ("per-batch", "per-iteration"):
            self.download()

    def batch_outputs(self) -> dict[str, Any]:
        held = self.held[self.device]
        return {n: held[n] for n in self.job.outputs if n in held and n not in self.inputs}

    def bring_down(self, outputs: dict[str, Any]) -> None:
        for name, array in outputs.items():
            self.device.get(array, name)

    def next_stream(self) -> None:
        if self.stream == 0:
            self.clock()  # the first batch uploads what all batches share
        self.stream += 1
        self.device.use_stream(self.stream % 2)

    def run(self, most: float = math.inf) -> float:
        """The seconds of the whole job, from at most `most` passes of each loop."""
        self.most, self.skipped, self.sampled = most, 0.0, False
        self.pile.clear()  # only: pile, overlap
        self.stream = 0  # only: overlap
        for copies in self.held.values():
            copies.clear()
        self.store(self.home, {**self.inputs, **self.batch_inputs[self.size]}.items())
        full, rest = divmod(self.job.items, self.size)
        start = self.clock()
        self.run_stages(self.size, "job start")
        for _ in self.passes(full):
            self.run_batch(self.size)
        if rest:
            self.run_batch(rest)
        self.clock()  # only: overlap
        self.run_stages(rest or self.size, "job end")
        if self.pattern == "once":  # only: pile
            for number in self.passes(full + bool(rest) - 1):
                self.bring_down(self.pile[number])
        if self.pattern != "resident":
            self.download()
        return self.clock() - start
