"""The taps that rewritten code calls. They are on the path of every operation, so they are lean."""

from __future__ import annotations

import itertools
import operator
import sys
from _thread import get_ident
from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter
from types import FrameType, FunctionType
from typing import Any

from .callees import ITERATES, NEEDS_VALUES, PLAIN, PLAIN_TYPES, TWIN, Callee, callee_of, owner_of
from .calls import Call
from .places import Line, Nest
from .regions import Region, calling_back, untapped
from .stages import Thread

MOST_OPEN = 200

frame_at = sys._getframe
keys = itertools.count(1)


class Open:
    """A call into a library that has not returned yet."""

    __slots__ = ("arguments", "callee", "frame", "keywords", "receiver", "site")

    site: Site
    frame: int
    callee: Callee
    receiver: Any
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


class Site:
    """One operation in the source. Each method does what the source says, and gives its value."""

    def __init__(
        self,
        region: Region,
        line: Line,
        symbol: str = "",
        act: Callable[..., Any] = operator.getitem,
        fixed: Sequence[bool] = (),
    ) -> None:
        self.region, self.recorder, self.line = region, region.recorder, line
        region.lines.add(line)
        self.symbol, self.act = symbol, act
        self.fixed = fixed  # for each part of a subscript, whether it is written as numbers
        self.key = next(keys)
        # For each operand: the key of the site that gives it, whether it is a literal, its name.
        self.children: list[int | None] = []
        self.literal: list[bool] = []
        self.names: list[str] = []
        self.update: Site | None = None  # the operator of `x[i] += y`
        self.updates_item = False  # this is that operator
        self.calls: dict[object, Call] = {}
        self.owners: dict[tuple[type, type], str] = {}
        self.opened = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return untapped()

    def nest(self, thread: Thread, frame: FrameType) -> Nest:
        if thread.frame != id(frame) or thread.region is not self.region:
            thread.frame, thread.region = id(frame), self.region
            thread.base = self.recorder.places.find(frame)[1]
        return thread.base

    def binary(self, left: Any, right: Any) -> Any:
        self.recorder.taps += 1
        if type(left) in PLAIN_TYPES and type(right) in PLAIN_TYPES:
            return self.act(left, right)
        return self.apply(self.act, frame_at(1), left, right)

    def unary(self, operand: Any) -> Any:
        self.recorder.taps += 1
        if type(operand) in PLAIN_TYPES:
            return self.act(operand)
        return self.apply(self.act, frame_at(1), operand)

    def get(self, owner: Any, index: Any) -> Any:
        self.recorder.taps += 1
        if type(owner) in PLAIN_TYPES:
            if type(index) not in PLAIN_TYPES and self.recorder.numpy:
                self.recorder.numpy.wait(self, frame_at(1), index, "int", 1)
            return owner[index]
        return self.apply(operator.getitem, frame_at(1), owner, index)

    def apply(self, act: Callable[..., Any], frame: FrameType, *operands: Any) -> Any:
        recorder = self.recorder
        library = self.owners.get(kinds := (type(operands[0]), type(operands[-1])))
        if library is None or len(operands) > 2:
            library = self.owners[kinds] = owner_of(recorder, operands)
        if not library or not recorder.on:
            return act(*operands)
        thread = recorder.threads.get(get_ident()) or recorder.thread()
        thread.python += recorder.gap(thread, perf_counter())
        result = act(*operands)
        seconds = recorder.lap(thread, perf_counter())
        recorder.busy += seconds
        is_known = thread.frame == id(frame) and thread.region is self.region
        nest = thread.base if is_known else self.nest(thread, frame)
        if library != "numpy" or not recorder.numpy.operator(
            self, thread, nest, act, operands, result, seconds
        ):
            self.on_host(thread, nest, library, operands, result, seconds)
        recorder.resume(thread)
        return result

    def on_host(
        self, thread: Thread, nest: Nest, label: str, arguments: Any, result: Any, seconds: float
    ) -> None:
        recorder = self.recorder
        if recorder.numpy:
            arguments = recorder.numpy.parts_read(self, thread, nest, arguments)
        reads = recorder.buffers_in(arguments)
        writes = [b for b in recorder.buffers_in(result) if b.flow is None and b not in reads]
        writes = [buffer for buffer in writes if buffer not in thread.made]
        recorder.on_host(label, seconds, reads, writes, (self.line, nest))

    def target(self, owner: Any) -> Any:
        self.recorder.taps += 1
        return owner if type(owner) in PLAIN_TYPES and not self.update else Items(self, owner)

    def owner(self, owner: Any) -> Any:
        self.recorder.taps += 1
        return Attributes(self, owner)

    def lets_go(self, value: Any) -> bool:
        return bool(self.recorder.numpy and self.recorder.numpy.release(value))

    def needed(self, value: Any) -> Any:
        self.recorder.taps += 1
        if type(value) not in PLAIN_TYPES and self.recorder.numpy:
            self.recorder.numpy.wait(self, frame_at(1), value, "", 0)
        return value

    def items(self, value: Any) -> Any:
        self.recorder.taps += 1
        if type(value) in PLAIN_TYPES or not self.recorder.numpy:
            return value
        return self.recorder.numpy.items(self, value)

    def leave(self, value: Any) -> Any:
        recorder = self.recorder
        recorder.taps += 2
        thread = recorder.thread()
        caller = calling_back(recorder, thread, frame_at(1)) if thread.open else None
        if caller is not None and recorder.on:
            thread.python += recorder.gap(thread, perf_counter())
            nest = self.nest(thread, frame_at(1))
            while nest.outer and nest.loop and not nest.loop.is_function:
                nest = nest.outer
            if thread.calls:
                recorder.flush(thread)
            stage = recorder.host_stage(caller.site.line, nest, caller.callee.name, resumes=True)
            stage.runs += 1
            stage.read(recorder.buffers_in(value))
            recorder.resume(thread)
        return value

    def begin(self, function: Any, /, *arguments: Any, **keywords: Any) -> Callable[[], Any]:
        """Gives the call, ready to make: so it is made from the user's frame, as `super()` and
        `locals()` need."""
        now, recorder = perf_counter(), self.recorder
        recorder.taps += 4
        if not callable(function):
            return function
        if type(function) is partial and not function.args:
            function, keywords = function.func, function.keywords | keywords
        if not (type(function) is FunctionType and id(function.__code__) in recorder.places.scopes):
            callee = callee_of(recorder, function, self.symbol)
            if callee.kind != PLAIN and recorder.on:
                arguments = self.enter(callee, function, arguments, keywords, now)
        return partial(function, *arguments, **keywords) if arguments or keywords else function

    def enter(
        self,
        callee: Callee,
        function: Any,
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
        now: float,
    ) -> tuple[Any, ...]:
        recorder, frame = self.recorder, frame_at(2)
        numpy = recorder.numpy
        if callee.kind == NEEDS_VALUES:
            for position, value in enumerate(arguments if numpy else ()):
                if type(value) not in PLAIN_TYPES:
                    numpy.wait(self, frame, value, callee.name, position + 1)
            return arguments
        if callee.kind == ITERATES:
            return tuple(numpy.items(self, value) for value in arguments) if numpy else arguments
        if callee.prepare:
            callee.prepare(recorder, function, arguments, keywords)
        thread = recorder.thread()
        thread.python += recorder.gap(thread, now)
        call = Open()
        call.site, call.frame, call.callee = self, id(frame), callee
        call.receiver = function.__self__ if callee.is_method else None
        call.arguments, call.keywords = arguments, keywords
        # A call of this frame that is still open has raised.
        while thread.open and (thread.open[-1].frame == call.frame or len(thread.open) > MOST_OPEN):
            thread.open.pop().site.opened -= 1
        thread.open.append(call)
        self.opened += 1
        recorder.resume(thread)
        return arguments

    def end(self, result: Any) -> Any:
        if not self.opened:
            return result
        now, recorder, frame = perf_counter(), self.recorder, frame_at(1)
        thread = recorder.thread()
        for position in range(len(thread.open) - 1, -1, -1):
            call = thread.open[position]
            if call.site is self and call.frame == id(frame):
                break
        else:
            return result
        for closed in thread.open[position:]:
            closed.site.opened -= 1
        del thread.open[position:]
        if recorder.on:
            seconds, nest = recorder.lap(thread, now), self.nest(thread, frame)
            numpy = recorder.numpy
            recorder.busy += seconds if call.callee.kind == TWIN else 0
            if not (numpy and numpy.function(self, thread, nest, call, result, seconds)):
                given = [call.receiver, *call.arguments, *call.keywords.values()]
                self.on_host(thread, nest, call.callee.name, given, result, seconds)
            recorder.resume(thread)
        return result


class Items:
    """Stands for the `x` of `x[i] = y` and `x[i] += y`."""

    __slots__ = ("owner", "site", "view")

    def __init__(self, site: Site, owner: Any) -> None:
        self.site, self.owner = site, owner
        self.view: Any = self

    def __getitem__(self, index: Any) -> Updated:
        site, owner = self.site, self.owner
        if type(owner) in PLAIN_TYPES:
            part = owner[index]
        else:
            part = site.apply(operator.getitem, frame_at(1), owner, index)
            if site.recorder.numpy and site.recorder.numpy.is_view(part, owner):
                self.view = part  # storing it back does nothing
        return Updated(site.update or site, part)

    def __setitem__(self, index: Any, value: Any) -> None:
        if type(self.owner) in PLAIN_TYPES or value is self.view:
            self.owner[index] = value
        else:
            self.site.apply(operator.setitem, frame_at(1), self.owner, index, value)


class Attributes:
    """Stands for the `x` of `x.name += y`."""

    __slots__ = ("parts",)

    def __init__(self, site: Site, owner: Any) -> None:
        object.__setattr__(self, "parts", (site, owner))

    def __getattribute__(self, name: str) -> Updated:
        site, owner = object.__getattribute__(self, "parts")
        return Updated(site, getattr(owner, name))

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(object.__getattribute__(self, "parts")[1], name, value)


class Updated:
    """The left side of an in-place operator. Its site knows which one."""

    __slots__ = ("site", "value")

    def __init__(self, site: Site, value: Any) -> None:
        self.site, self.value = site, value

    def update(self, other: Any) -> Any:
        site, value = self.site, self.value
        site.recorder.taps += 6
        if type(value) in PLAIN_TYPES and type(other) in PLAIN_TYPES:
            return site.act(value, other)
        return site.apply(site.act, frame_at(1), value, other)

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = __imod__ = __ipow__ = update
    __imatmul__ = __iand__ = __ior__ = __ixor__ = __ilshift__ = __irshift__ = update
