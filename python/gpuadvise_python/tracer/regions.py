"""The taps at the head of each loop and function, which count its passes and switch it."""

from __future__ import annotations

import sys
from functools import partial
from time import perf_counter
from types import FrameType, SimpleNamespace
from typing import TYPE_CHECKING, Any

from .places import Line, Loop, Nest
from .recorder import Recorder, Switch
from .sampling import HOT, Sampler
from .stages import Thread

if TYPE_CHECKING:
    from .sites import Open


PATIENCE = 2000  # passes without an operation, after which a region of plain Python runs untapped
SECOND_LOOK = 20

frame_at = sys._getframe


def untapped() -> tuple[Any, ...]:
    return partial(SimpleNamespace, on=False, counts=False), ()


class Region(Switch):
    """The body of a loop or a function."""

    resting: list[Region] = []

    def __init__(self, recorder: Recorder, line: Line, loop: Loop | None) -> None:
        self.recorder, self.line, self.loop = recorder, line, loop
        self.has_operations = self.has_rested = False
        self.patience = PATIENCE
        self.operations = self.passes = 0
        self.lines: set[Line] = set()
        self.nests: set[Nest] = set()
        self.sampler: Sampler | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A function that is pickled for another process runs there as it was written."""
        return untapped()

    @classmethod
    def wake_all(cls) -> None:
        while cls.resting:
            region = cls.resting.pop()
            region.patience = SECOND_LOOK
            region.wake()

    def wake(self) -> None:
        vars(self).pop("on", None)
        vars(self).pop("counts", None)

    def skips(self, sampler: Sampler) -> bool:
        if sampler.skips(sampler.nest.loop is self.loop):
            self.on = False
            return True
        self.wake()
        return False

    def first_operation(self) -> None:
        self.has_operations = True
        if self.has_rested:
            self.wake()
            self.recorder.note(
                f"The code under {self.line.name} was plain Python for thousands of passes before "
                "it used arrays, so some of its operations count as plain Python."
            )

    def trip(self) -> None:
        if self.sampler and self.skips(self.sampler):
            return
        now, recorder = perf_counter(), self.recorder
        thread, frame = recorder.thread(), frame_at(1)
        gap = recorder.gap(thread, now)
        if thread.frame == id(frame) and thread.region is self:
            nest = thread.base
        else:
            nest = recorder.places.find(frame)[1]
        if nest.loop is self.loop:
            nest.trips += 1
        self.passed(thread, frame, nest, gap)

    def enter(self, *arguments: Any) -> None:
        if self.sampler and self.skips(self.sampler):
            return
        now, recorder = perf_counter(), self.recorder
        thread, frame = recorder.thread(), frame_at(1)
        nest = recorder.places.find(frame)[1]
        if nest.loop is self.loop:
            nest.trips += 1
        caller = calling_back(recorder, thread, frame)
        if caller is None:
            gap = recorder.gap(thread, now)
        else:
            gap, seconds = 0.0, recorder.lap(thread, now)
            made = [b for b in recorder.buffers_in(arguments) if b.host and b.flow is None]
            recorder.on_host(caller.callee.name, seconds, (), made, (caller.site.line, nest))
        self.passed(thread, frame, nest, gap)

    def passed(self, thread: Thread, frame: FrameType, nest: Nest, gap: float) -> None:
        recorder = self.recorder
        recorder.taps += 2
        if thread.calls:
            thread.python += gap
            recorder.flush(thread)
        else:
            recorder.plain(*thread.marker, thread.python + gap)
            thread.python = 0.0
        thread.frame, thread.region, thread.base = id(frame), self, nest
        thread.marker = self.line, nest
        self.nests.add(nest)
        self.passes += 1
        if self.sampler:
            self.sampler.nest = nest
        elif not self.passes % HOT and self.operations != recorder.operations:
            sampler = Sampler(recorder, self.lines | {self.line}, self.nests, nest)
            if sampler.is_worthwhile():
                self.sampler, self.has_operations = sampler, True
                recorder.samplers.append(sampler)
        if self.operations != recorder.operations:
            self.operations, self.patience = recorder.operations, PATIENCE
        elif not self.has_operations:
            self.patience -= 1
            if self.patience <= 0:
                self.on, self.counts, self.has_rested = False, False, True
                self.resting.append(self)
        recorder.resume(thread)


def calling_back(recorder: Recorder, thread: Thread, frame: FrameType) -> Open | None:
    """The library call that is running the user's function in `frame`, if one is."""
    if not thread.open:
        return None
    scopes, above = recorder.places.scopes, frame.f_back
    if above is None or id(above.f_code) in scopes:
        return None
    while above is not None and id(above.f_code) not in scopes:
        above = above.f_back
    return thread.open[-1] if thread.open[-1].frame == id(above) else None
