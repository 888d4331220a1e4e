"""Collects what the taps see, in memory that does not grow with the length of the run.

A library's tap is a module of this package, named in `libraries.TAPS`. It has

    install(recorder)   called once the library is imported, in the plain run too, where
                        `recorder.tracing` is false and only start-up is of interest

and brackets each operation:

    if recorder.on:
        recorder.begin()
        ... run it, and time it ...
        recorder.record("pytorch", calls, seconds, reads, writes)

The time from one tap's `record` to the next one's `begin` is plain Python. The time from `begin`
to `record`, less `seconds`, is the tracer's own and counts for nothing.
"""

from __future__ import annotations

import contextlib
import math
import sys
import weakref
from _thread import get_ident
from collections.abc import Callable, Iterable, Iterator, Sequence
from time import perf_counter
from typing import Any

from .calls import Buffer, Call
from .clock import Stopwatch
from .places import Line, Nest, Places
from .stages import Stage, Thread

EXACT_SHAPES = 8  # of one line; further ones go into bins
BINS_PER_DOUBLING = 8
LONGEST_RUN = 20_000  # calls in one stage
LONG_GAP = 200e-6  # plain Python of this length is a stage of its own
FULLER = 1.05  # a line's arrays are listed again once they take this much more memory
MOST_LISTED = 20_000
SLOWEST_FREEING = 1e9  # bytes a second
LARGE = 128 * 1024  # freeing this much goes to the system, which is not Python's time


class Switch:
    """Rewritten code reads `on` before each statement, and runs the original if it is false.
    It reads `counts` at the head of each loop and function."""

    on = counts = False


class Watch(weakref.ref):  # type: ignore[type-arg]
    """A weak reference to the owner of a buffer."""

    __slots__ = ("buffer", "key")

    key: int
    buffer: Buffer


class Recorder:
    def __init__(self, tracing: bool) -> None:
        self.tracing = tracing
        self.on = False  # inside the traced part, and not in start-up
        self.inside = False
        self.places = Places()
        self.stages: dict[object, Stage] = {}
        self.ordered: list[Stage] = []
        self.variants: dict[object, int] = {}
        self.threads: dict[int, Thread] = {}
        self.buffers: dict[int, Buffer] = {}
        self.watched: dict[int, Any] = {}
        self.live: dict[str, int] = {"numpy": 0, "pytorch": 0, "jax": 0}
        self.freed = 0  # bytes, since the last tap
        self.samplers: list[Any] = []
        self.untimed = False  # a pass has been skipped since the last tap
        self.taps = 0  # since a stage last took its Python time, so that their cost can come off it
        self.busy = 0.0  # the time of all threads' operations and taps
        self.operations = 0
        self.start_up_seconds = 0.0
        self.start_up_depth = 0
        self.start_up_watch = Stopwatch()
        self.notes: dict[str, None] = {}
        self.versions: dict[str, str] = {}
        self.to_children: set[str] = set()  # host calls whose work other processes do
        self.numpy: Any = None  # its tap, which the rewritten code calls

        # What a library's tap may add to:
        # Top-level packages whose calls a tap sees for itself, so that they are no host calls.
        self.packages: set[str] = set()
        # Each gives the buffers of an argument or a result, or None if it is not of its library.
        self.finders: list[Callable[[Any], Iterable[Buffer] | None]] = []
        # By library: gives the calls to keep for a new stage, in place of those that it made.
        self.tidy: dict[str, Callable[[tuple[Call, ...]], tuple[Call, ...]]] = {}
        # Called as the traced part starts and ends, in its thread, and in the plain run too.
        self.on_start: list[Callable[[], None]] = []
        self.on_stop: list[Callable[[Any], None]] = []  # with the result, before the clock stops

    def note(self, sentence: str) -> None:
        """Something that the reader of the report should know."""
        self.notes[sentence] = None

    # Memory

    def track(
        self,
        owner: object,
        library: str,
        dtype: str,
        shape: tuple[int, ...],
        nbytes: int,
        host: bool = False,
    ) -> Buffer:
        """The buffer of `owner`, an object that lives as long as the memory does."""
        key = id(owner)
        buffer = self.buffers.get(key)
        if buffer is None:
            buffer = self.buffers[key] = Buffer(library, dtype, shape, nbytes, host)
            if not host:
                self.live[library] += nbytes
            watch = self.watched[key] = Watch(owner, self.forget)
            watch.key, watch.buffer = key, buffer
        return buffer

    def forget(self, watch: Watch) -> None:
        del self.buffers[watch.key], self.watched[watch.key]
        buffer = watch.buffer
        self.taps += 3
        if not buffer.host:
            self.live[buffer.library] -= buffer.nbytes
        if buffer.nbytes >= LARGE:
            self.freed += buffer.nbytes

    def upload(self, buffer: Buffer) -> None:
        """The port has a host buffer on the GPU from now on."""
        if buffer.host:
            buffer.host = False
            self.live[buffer.library] += buffer.nbytes

    def alias(self, owner: object, buffer: Buffer) -> None:
        """Makes `owner` another name of `buffer`, as an array is of the tensor that it shows."""
        key = id(owner)
        if key not in self.buffers:
            self.watched[key] = weakref.ref(
                owner, lambda _: (self.buffers.pop(key), self.watched.pop(key))
            )
        self.buffers[key] = buffer

    def buffers_in(self, value: Any, depth: int = 4) -> list[Buffer]:
        """The buffers of any library in a value, or in the containers that it is made of."""
        for finder in self.finders:
            found = finder(value)
            if found is not None:
                return list(found)
        if depth and isinstance(value, (list, tuple, dict)):
            items = list(dict.values(value)) if isinstance(value, dict) else value
            if len(items) < 64 or self.buffers_in(items[0], depth - 1):
                return [buffer for item in items for buffer in self.buffers_in(item, depth - 1)]
        return []

    # Time

    def thread(self) -> Thread:
        thread = self.threads.get(get_ident())
        if thread is None:
            thread = Thread(self.places.nowhere, self.places.root, self.busy)
            self.threads[get_ident()] = thread
        return thread

    def lap(self, thread: Thread, now: float) -> float:
        """The time since the thread's last tap, less any that it spent waiting for the others."""
        gap = now - thread.mark - (self.busy - thread.busy)
        if now - thread.mark > LONG_GAP:
            gap -= thread.delay()
            now = perf_counter()
        thread.mark, thread.busy = now, self.busy
        return gap if gap > 0 else 0.0

    def resume(self, thread: Thread) -> None:
        """The time since the thread's last tap was the tracer's."""
        now = perf_counter()
        spent = now - thread.mark
        if spent > LONG_GAP:
            thread.delay()
            now = perf_counter()
        self.busy += spent
        thread.mark, thread.busy = now, self.busy

    def gap(self, thread: Thread, now: float) -> float:
        """The plain Python since the last tap, unless it is long enough for a stage of its own."""
        gap = now - thread.mark
        if 0 < gap < LONG_GAP and thread.busy == self.busy and not (self.untimed or self.freed):
            thread.mark = now
            return gap
        gap = self.lap(thread, now)
        if self.untimed:
            self.untimed = False
            return 0.0
        if self.freed:
            freed, self.freed = self.freed, 0
            if gap < 50 * LONG_GAP + freed / SLOWEST_FREEING:
                thread.seconds += gap
                return 0.0
        if gap < LONG_GAP:
            return gap
        self.plain(*thread.marker, gap)
        return 0.0

    def begin(self, overhead: float = 0.0) -> None:
        """An operation starts. It took `overhead` seconds more to get here than without a tap."""
        thread = self.thread()
        thread.mark += overhead
        thread.python += self.gap(thread, perf_counter())

    def skip(self) -> None:
        """The time since the last tap was the tracer's."""
        self.lap(self.thread(), perf_counter())

    def enter_start_up(self) -> None:
        """Nothing is recorded until `leave_start_up`, and the time is reported apart."""
        self.start_up_depth += 1
        if self.start_up_depth == 1:
            self.start_up_watch = Stopwatch()
            self.switch()

    def leave_start_up(self) -> None:
        self.start_up_depth -= 1
        if self.start_up_depth == 0:
            if self.inside:
                self.start_up_seconds += self.start_up_watch.seconds()
                thread = self.thread()
                thread.delay()
                thread.mark += self.start_up_watch.wall()
            self.switch()

    @contextlib.contextmanager
    def start_up(self) -> Iterator[None]:
        self.enter_start_up()
        try:
            yield
        finally:
            self.leave_start_up()

    def switch(self) -> None:
        self.on = self.tracing and self.inside and not self.start_up_depth
        Switch.on = Switch.counts = self.on

    # Operations

    def record(
        self,
        library: str,
        calls: Sequence[Call],
        seconds: float,
        reads: Iterable[Buffer] = (),
        writes: Iterable[Buffer] = (),
        *,
        host: bool = False,
        scratch: int = 0,
        alone: bool = False,
    ) -> None:
        """Adds calls that took `seconds` on the CPU to the user's current line.

        `library` is numpy, pytorch or jax. `host` keeps them on the CPU in the port. `scratch` is
        GPU memory that they need beside the tracked buffers. `alone` makes them a stage of their
        own, as a computation that is compiled whole must be.
        """
        thread = self.thread()
        if seconds > LONG_GAP:
            seconds = max(seconds - thread.delay(), seconds / 20)
        line, nest = self.places.find(sys._getframe(1))
        if alone and thread.calls:
            self.flush(thread)
        self.add(thread, line, nest, library, host, calls, seconds, reads, writes, scratch)
        if alone:
            self.flush(thread)
        self.resume(thread)

    def add(
        self,
        thread: Thread,
        line: Line,
        nest: Nest,
        library: str,
        host: bool,
        calls: Sequence[Call],
        seconds: float,
        reads: Iterable[Buffer],
        writes: Iterable[Buffer],
        scratch: int = 0,
    ) -> None:
        if (
            line is not thread.line
            or nest is not thread.nest
            or library != thread.library
            or host != thread.host
            or len(thread.calls) > LONGEST_RUN
        ):
            if thread.calls:
                self.flush(thread)
            thread.line, thread.nest, thread.library, thread.host = line, nest, library, host
        self.operations += 1
        thread.calls += calls
        made = thread.made
        for buffer in reads:
            if buffer not in made:
                thread.reads.append(buffer)
        for buffer in writes:
            thread.writes.append(buffer)
            made.add(buffer)
        thread.seconds += seconds
        held = self.live[library] + scratch
        if held > thread.holds:
            thread.holds = held
            if held > FULLER * line.fullest and len(self.buffers) < MOST_LISTED:
                line.fullest, line.scratch = held, scratch
                alive = list(self.buffers.values())  # a collection may change the table meanwhile
                line.alive = {b for b in alive if b.library == library and not b.host}

    def flush(self, thread: Thread) -> None:
        """Ends the thread's run of a line, and adds it to its stage."""
        calls = tuple(thread.calls)
        key = (thread.line, thread.nest, thread.host, calls)
        stage = self.stages.get(key) or self.stage_for(key, thread, calls)
        stage.runs += 1
        stage.seconds.add(thread.seconds)
        stage.python.add(thread.python)
        stage.taps += self.taps
        if thread.holds > stage.holds:
            stage.holds = thread.holds
        if self.samplers and stage.runs > 1:  # what a skipped pass made would pass for an input
            thread.reads = [buffer for buffer in thread.reads if buffer.flow is not None]
        stage.read(thread.reads)
        if thread.writes:
            stage.write(thread.writes)
        thread.calls, thread.reads, thread.writes, thread.made = [], [], [], set()
        thread.seconds = thread.python = 0.0
        thread.holds = self.taps = 0

    def stage_for(self, key: object, thread: Thread, calls: tuple[Call, ...]) -> Stage:
        family = (thread.line, thread.nest, thread.host, frozenset(call.name for call in calls))
        self.variants[family] = self.variants.get(family, 0) + 1
        if self.variants[family] > EXACT_SHAPES:
            size = sum(call.size for call in calls)
            key = (family, round(BINS_PER_DOUBLING * math.log2(1 + size)))
        if key not in self.stages:
            calls = self.tidy.get(thread.library, tuple)(calls)
            self.stages[key] = Stage(thread.line, thread.nest, thread.library, thread.host, calls)
            self.ordered.append(self.stages[key])
        return self.stages[key]

    def host_stage(self, line: Line, nest: Nest, label: str, resumes: bool = False) -> Stage:
        """`resumes` is for the part of a library's call that follows a callback."""
        key = (line, nest, label, resumes)
        stage = self.stages.get(key)
        if stage is None:
            stage = self.stages[key] = Stage(line, nest, "", True, ())
            stage.label = label
            self.ordered.append(stage)
        return stage

    def plain(self, line: Line, nest: Nest, seconds: float) -> None:
        """Plain Python that belongs to no operation."""
        stage = self.host_stage(line, nest, "")
        stage.runs += 1
        stage.python.add(seconds)
        stage.taps += self.taps
        self.taps = 0

    def on_host(
        self,
        label: str,
        seconds: float,
        reads: Sequence[Buffer] = (),
        writes: Sequence[Buffer] = (),
        where: tuple[Line, Nest] | None = None,
    ) -> None:
        """Work without code that stays on the host, and so has what it reads copied there."""
        thread = self.thread()
        if thread.calls and (reads or writes):
            self.flush(thread)
        stage = self.host_stage(*(where or self.places.find(sys._getframe(1))), label)
        stage.runs += 1
        stage.seconds.add(seconds)
        stage.read(reads)
        stage.write(writes)
        self.resume(thread)
