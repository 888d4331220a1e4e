"""What the recorder adds up: the stages, and the line that each thread is running."""

from __future__ import annotations

from collections.abc import Iterable
from time import perf_counter
from typing import Any

from .calls import Buffer, Call, Flow
from .clock import queued
from .places import Line, Nest


class Times:
    """A sum of times, with what is needed to take one-time costs and hiccups out of it."""

    __slots__ = ("first", "longest", "total")

    def __init__(self) -> None:
        self.total = self.longest = 0.0
        self.first = -1.0

    def add(self, seconds: float) -> None:
        self.total += seconds
        if self.first < 0:
            self.first = seconds
        elif seconds > self.longest:
            self.longest = seconds


class Stage:
    """All the runs of one line, in one nest of loops, that made the same calls."""

    def __init__(
        self, line: Line, nest: Nest, library: str, host: bool, calls: tuple[Call, ...]
    ) -> None:
        self.line, self.nest, self.library, self.host = line, nest, library, host
        self.calls = calls
        self.label = ""  # of a host stage without code: the function, or empty for plain Python
        self.runs = self.holds = self.taps = 0
        self.seconds, self.python = Times(), Times()
        self.reads: dict[tuple[int, Flow], None] = {}  # with the operand's position
        self.writes: dict[Flow, None] = {}
        self.flows: dict[int, Flow] = {}  # by position: those that start here

    def read(self, buffers: Iterable[Buffer]) -> None:
        for position, buffer in enumerate(buffers):
            flow = buffer.flow
            if flow is None:
                flow = buffer.flow = self.flow(-1 - position, buffer)
                flow.buffers += 1
            self.reads[position, flow] = None

    def write(self, buffers: Iterable[Buffer]) -> None:
        for position, buffer in enumerate(buffers):
            if buffer.flow is None:
                buffer.flow = self.flows.get(position) or self.flow(position, buffer)
            self.writes[buffer.flow] = None

    def flow(self, position: int, buffer: Buffer) -> Flow:
        if position not in self.flows:
            self.flows[position] = Flow(buffer, is_input=position < 0)
        return self.flows[position]


class Thread:
    """The line that one thread is running, and its clock."""

    def __init__(self, line: Line, nest: Nest, busy: float) -> None:
        self.line, self.nest, self.library, self.host = line, nest, "", False
        self.calls: list[Call] = []
        self.reads: list[Buffer] = []
        self.writes: list[Buffer] = []
        self.made: set[Buffer] = set()
        self.seconds = self.python = 0.0
        self.holds = 0
        self.mark = perf_counter()
        self.busy = busy  # the recorder's figure, with only this thread's work added since `mark`
        self.marker = line, nest  # the last loop head or function head that it passed
        self.open: list[Any] = []  # calls to the host that have not returned
        self.frame = 0  # the id of a frame, and
        self.region: object = None  # the body of a loop or function in it, whose loops are
        self.base = nest
        self.queued = queued()

    def delay(self) -> float:
        """How long it has waited for a core since this was last asked."""
        before, self.queued = self.queued, queued()
        return self.queued - before
