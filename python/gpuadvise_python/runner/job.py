"""A job as a script describes it, and the loops that run it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from .runtime import Runtime


class Stage(NamedTuple):
    name: str
    function: Callable[..., list[Any]]  # (runtime, *reads) -> writes
    reads: list[str]
    writes: list[str]
    host: type[Runtime] | None = None  # runs it on the CPU in both versions of the job
    in_parts: bool = False  # it loops or waits, so only the parts that it runs are compiled


class Loop(NamedTuple):
    times: float  # a mean; below 1 for a branch
    body: list[Any]  # stages and loops


class Batch(NamedTuple):
    """The stages for one size of batch, and the inputs that each such batch brings."""

    size: int
    phases: dict[str, list[Any]]  # "job start", "batch start", "iteration", "batch end", "job end"
    arrays: Callable[[], dict[str, Any]] = dict


class Version(NamedTuple):
    runtime: type[Runtime]
    full: Batch
    last: Batch | None = None  # where it is shorter


class Job(NamedTuple):
    cpu: Version
    gpu: Version
    outputs: list[str]
    precision: str
    transfer: str
    arrays: Callable[[], dict[str, Any]] = dict
    operands: Callable[[], dict[str, Any]] = dict  # these lie wherever they are read
    iterations: int = 1
    items: int = 1
    pinned: bool = False
    overlap: bool = False
    source: str = ""  # of native stages


class Runner:
    """Runs one version of the job. An array is copied when its reader has no current copy."""

    def __init__(self, job: Job, gpu: bool) -> None:
        version = job.gpu if gpu else job.cpu
        self.job, self.pattern = job, job.transfer if gpu else "resident"
        self.pinned = job.pinned and self.pattern != "resident"
        self.overlap = job.overlap and self.pattern in ("once", "per-batch")
        self.device = version.runtime(gpu, job.precision, self.pinned, job.source)
        self.home = self.device if self.pattern == "resident" else None
        self.hosts = {} if gpu else {version.runtime: self.device}
        self.operands = job.operands()
        self.placed: dict[Any, dict[str, Any]] = {None: {}, self.device: {}}
        self.full = self.prepare(version.full)
        self.last = version.last and self.prepare(version.last)
        self.inputs = self.place(job.arrays())
        # The current copies of each array, by who holds them. None is host memory.
        self.held: dict[Any, dict[str, Any]] = {holder: {} for holder in self.placed}
        self.stage_times: dict[str, list[float]] | None = None
        self.pile: list[dict[str, Any]] = []  # outputs of earlier batches, still on the GPU

    def prepare(self, batch: Batch) -> Batch:
        arrays = self.place(batch.arrays())
        phases = {when: self.compile(steps) for when, steps in batch.phases.items()}
        return Batch(batch.size, phases, lambda: arrays)

    def compile(self, steps: list[Any]) -> list[Any]:
        """The same loops, with (stage, runtime, compiled function) for each stage."""
        compiled: list[Any] = []
        for step in steps:
            if isinstance(step, Loop):
                compiled.append(Loop(step.times, self.compile(step.body)))
                continue
            if step.host and step.host not in self.hosts:
                self.hosts[step.host] = step.host(False, self.job.precision, False, self.job.source)
            runtime = self.hosts[step.host] if step.host else self.device
            runtime.passes = self.passes
            placed = self.placed.setdefault(runtime, {})
            for name in self.operands.keys() & step.reads - placed.keys():
                placed[name] = runtime.put(self.operands[name], name)
            compiled.append((step, runtime, runtime.bind(step.function, step.in_parts)))
        return compiled

    def place(self, arrays: dict[str, Any]) -> dict[str, Any]:
        if self.home:
            return {name: self.device.put(array, name) for name, array in arrays.items()}
        pin = self.device.pin
        return {
            n: pin(a) if self.pinned and not hasattr(a, "nnz") else a for n, a in arrays.items()
        }

    def store(self, holder: Runtime | None, arrays: Iterable[tuple[str, Any]]) -> None:
        for name, array in arrays:
            for copies in self.held.values():
                copies.pop(name, None)
            self.held[holder][name] = array

    def fetch(self, holder: Runtime | None, name: str) -> Any:
        copies = self.held[holder]
        if name not in copies:
            owner = next(r for r, held in self.held.items() if name in held)
            array = self.held[owner][name]
            if not isinstance(array, (int, float, complex)) or hasattr(array, "dtype"):
                array = (
                    holder.put(self.fetch(None, name), name) if holder else owner.get(array, name)
                )
            copies[name] = array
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

    def passes(self, count: float) -> Iterable[int]:
        whole = 0 < count <= self.most and count % 1 == 0
        return range(int(count)) if whole else self.sample(count)

    def sample(self, count: float) -> Iterator[int]:
        """Makes whole passes, and counts the difference at the rate of those after the first.

        The first pass may hold copies that happen once. A branch is run, and counted by its share.
        """
        self.sampled |= count > self.most
        made = int(min(math.ceil(count) or 1, self.most))
        first = min(1, made - 1)
        yield from range(first)
        start = self.clock()
        yield from range(first, made)
        self.skipped += (self.clock() - start) / (made - first) * (count - made)

    def run_steps(self, steps: Iterable[Any], timed: bool) -> None:
        for step in steps:
            if isinstance(step, Loop):
                for _ in self.passes(step.times):
                    self.run_steps(step.body, timed)
            else:
                self.run_stage(step[0], step[1], step[2], timed)

    def run_stage(self, stage: Stage, runtime: Runtime, function: Any, timed: bool) -> None:
        held = self.held[runtime]
        arrays = [held[n] if n in held else self.fetch(runtime, n) for n in stage.reads]
        if self.stage_times is None or not timed:
            self.store(runtime, zip(stage.writes, function(*arrays)))
            return
        start = self.clock()
        self.store(runtime, zip(stage.writes, function(*arrays)))
        self.stage_times.setdefault(stage.name, []).append(self.clock() - start)

    def run_batch(self, batch: Batch, later: bool) -> None:
        phases, timed = batch.phases, batch is self.full
        if later:
            if self.pattern == "once" and not self.overlap:
                self.pile.append(self.batch_outputs())
            self.store(self.home, batch.arrays().items())
        if "batch start" in phases:
            self.run_steps(phases["batch start"], timed)
        for _ in self.passes(self.job.iterations):
            self.run_steps(phases.get("iteration", ()), timed)
            if self.pattern == "per-iteration":
                self.download()
                for name in self.held[None]:
                    self.held[self.device].pop(name, None)
        if "batch end" in phases:
            self.run_steps(phases["batch end"], timed)
        if self.overlap:
            self.next_stream(later)
        elif self.pattern in ("per-batch", "per-iteration"):
            self.download()

    def batch_outputs(self) -> dict[str, Any]:
        held = self.held[self.device]
        return {n: held[n] for n in self.job.outputs if n in held and n not in self.inputs}

    def bring_down(self, outputs: dict[str, Any]) -> None:
        for name, array in outputs.items():
            self.device.get(array, name)

    def next_stream(self, later: bool) -> None:
        """Under per-batch, the previous batch's outputs come down while this one's kernels run."""
        if not later:
            self.clock()  # the first batch uploads what all batches share
        self.pile.append(self.batch_outputs())
        self.device.use_stream(1 - self.device.lane)
        if self.pattern == "per-batch" and later:
            self.bring_down(self.pile.pop(0))

    def run(self, most: float = math.inf, keep: bool = False) -> float:
        """The seconds of the whole job, from at most `most` passes of each loop.

        Freeing the results is a part of it, unless they are kept for `outputs`.
        """
        self.most, self.skipped, self.sampled = most, 0.0, False
        for holder, copies in self.held.items():
            copies.clear()
            copies.update(self.placed[holder])
        self.store(self.home, {**self.inputs, **self.full.arrays()}.items())
        full, last = self.full, self.last or self.full
        batches = self.job.items // full.size
        start = self.clock()
        if "job start" in full.phases:
            self.run_steps(full.phases["job start"], True)
        for number in self.passes(batches):
            self.run_batch(full, number > 0)
        if self.last:
            self.run_batch(last, True)
        if self.overlap:
            self.clock()
        if "job end" in last.phases:
            self.run_steps(last.phases["job end"], True)
        if self.pile and self.pattern == "once":
            for number in self.passes(batches + bool(self.last) - 1):
                self.bring_down(self.pile[min(number, len(self.pile) - 1)])
        if self.pattern != "resident":
            self.download()
        self.clock()
        self.pile.clear()
        for copies in () if keep else self.held.values():
            copies.clear()
        return time.perf_counter() + self.skipped - start

    def outputs(self) -> dict[str, Any]:
        """Those of a run that kept them, in host memory."""
        return {name: self.fetch(None, name) for name in self.job.outputs}
