"""JAX, as the jaxpr of each computation that runs. An eager call is a computation too.

JAX has no public hook for this, so the tap wraps private functions of its dispatch, and turns
off the C++ fast path that would go round them. Tracing and compiling are start-up.
"""

from __future__ import annotations

import functools
import importlib
import math
import weakref
from _thread import get_ident
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import jax

from . import jax_trips
from .calls import ITEM_BYTES, Buffer, Call
from .frameworks import call_of, replace
from .jax_code import ASSUMED_TRIPS, Code
from .jax_primitives import dtype_of, shape_of, type_of
from .recorder import Recorder

Original = Callable[..., Any]
SLOW_PATH = 12e-6  # what Python's dispatch takes before the tap sees a call, and after
EACH_RESULT = 3e-6  # and for each array, to pass it and to see it freed
SLOWEST_EMPTY_CALL = 80e-6
ALWAYS_COUNTED, COUNTED_EVERY = 32, 8  # calls of a computation whose loops are counted


def private(name: str) -> Any:
    return importlib.import_module(f"jax._src.{name}")


def install(recorder: Recorder) -> None:
    pjit, executable = private("pjit"), private("interpreters.pxla").ExecuteReplicated
    array = private("array").ArrayImpl
    # Whatever a release has moved fails here, before anything is changed.
    _ = pjit._trace_for_jit, pjit._infer_params, pjit._get_fastpath_data, array._value
    tap = Jax(recorder, array, private("core").trace_state_clean)
    replace(pjit, "_pjit_call_impl_python", tap.call)
    replace(executable, "__call__", tap.execute)
    replace(pjit, "_trace_for_jit", tap.start_up)
    replace(private("xla_bridge"), "_init_backend", tap.start_up)
    recorder.on_start.append(tap.finish)
    recorder.on_stop.append(tap.finish)
    if recorder.tracing:
        # Each computation is waited for anyway, and handing it to a thread would only add to it.
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        replace(pjit, "_infer_params", tap.arrive)
        replace(pjit, "_get_fastpath_data", tap.leave)
        replace(jax.stages.Compiled, "__call__", tap.ahead_of_time)
        array._value = property(functools.partial(tap.read, array._value.fget))
        replace(array, "item", tap.read)  # on a CPU it goes round `_value`
        recorder.packages |= {"jax", "jaxlib", "flax", "optax", "equinox", "haiku", "diffrax"}
        recorder.finders.append(tap.find)


class Computation:
    """The code of one jaxpr, and the trips that its loops have made."""

    def __init__(self, recorder: Recorder, jaxpr: Any, name: str) -> None:
        self.recorder, self.name = recorder, name
        self.runs = 0
        self.scratch: int | None = None
        self.counters: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        self.counts: dict[jax_trips.Path, list[int]] = {}
        try:
            self.code = Code(jaxpr)
            self.calls: Sequence[Call] = self.code.calls
            self.counts = {path: [0, 0] for path in jax_trips.uncounted(jaxpr)}
        except Exception:  # a release that has changed a primitive must not end the program
            inner = jax_trips.opened(jaxpr)
            types = [type_of(variable.aval) for variable in (*inner.invars, *inner.outvars)]
            self.calls = [call_of(name, f"unknown({', '.join([repr(name), *types])})")]

    def count(self, jaxpr: Any, arguments: Sequence[Any]) -> None:
        self.runs += 1
        weight = (
            1 if self.runs <= ALWAYS_COUNTED else COUNTED_EVERY * (not self.runs % COUNTED_EVERY)
        )
        if not self.counts or not weight:
            return
        try:
            with self.recorder.start_up():
                if jaxpr not in self.counters:  # one of the same text may have other constants
                    self.counters[jaxpr] = jax_trips.counter(jaxpr, list(self.counts))
                found = jax.device_get(self.counters[jaxpr](*arguments))
        except Exception as error:
            self.counts = {}
            self.recorder.note(
                f"The loops of {self.name} could not be counted ({str(error).splitlines()[0]}). "
                f"Each while loop is assumed to make {ASSUMED_TRIPS} trips, and branches to be "
                "equally likely."
            )
            return
        for path, total in self.counts.items():
            total[0] += weight * int(found[path][0])
            total[1] += weight * int(found[path][1])
            self.code.set_trips(path, total[1] / max(1, total[0]))


class Jax:
    def __init__(self, recorder: Recorder, array: type, is_eager: Callable[[], bool]) -> None:
        self.recorder, self.array, self.is_eager = recorder, array, is_eager
        self.by_jaxpr: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        self.executables: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        self.by_text: dict[str, Computation | None] = {}
        self.compiling: dict[int, list[bool]] = {}  # by thread, for each call that is open
        self.arrived = False
        self.began = 0.0
        self.has_run = False
        self.quickest = SLOWEST_EMPTY_CALL
        self.results = 0  # of the last computation

    def finish(self, _: Any = None) -> None:
        """JAX returns before a computation has ended, and the clock must not stop until then."""
        if self.has_run:
            for array in jax.live_arrays():
                if not array.is_deleted():
                    array.block_until_ready()

    def start_up(self, original: Original, *arguments: Any, **keywords: Any) -> Any:
        with self.recorder.start_up():
            return original(*arguments, **keywords)

    # Memory

    def owner(self, value: Any) -> Any:
        value = getattr(value, "_base_array", value) if isinstance(value, jax.Array) else value
        return value if type(value) is self.array else None

    def track(self, array: Any) -> Buffer:
        known = self.recorder.buffers.get(id(array))
        if known is not None:
            return known
        dtype, shape = dtype_of(array), array.shape
        return self.recorder.track(array, "jax", dtype, shape, ITEM_BYTES[dtype] * math.prod(shape))

    def find(self, value: Any) -> list[Buffer] | None:
        owner = self.owner(value)
        return None if owner is None else [self.track(owner)]

    def operands(self, jaxpr: Any, arguments: Sequence[Any]) -> list[Buffer]:
        """Numbers, NumPy arrays and what `device_put` made are copied up for this very call."""
        reads, copied = [], []
        for value, variable in zip(arguments, jax_trips.opened(jaxpr).invars):
            owner = self.owner(value)
            if owner is None:
                dtype, shape = dtype_of(variable.aval), shape_of(variable.aval)
                copied.append(Buffer("jax", dtype, shape, ITEM_BYTES[dtype] * math.prod(shape)))
            elif id(owner) in self.recorder.buffers:
                reads.append(self.track(owner))
            else:
                copied.append(self.track(owner))
        if copied:
            types = ", ".join(dict.fromkeys(f"{b.dtype}{list(b.shape) or ''}" for b in copied))
            self.recorder.on_host(f"passing {types} to JAX", 0.0, (), copied)
        return reads + copied

    def read(self, original: Original, array: Any, *index: Any) -> Any:
        """Behind float(), bool(), item(), printing and device_get."""
        recorder = self.recorder
        if not recorder.on or id(array) not in recorder.buffers:
            return original(array, *index)
        recorder.begin()
        value = original(array, *index)
        recorder.on_host("reading a JAX array", 0.0, [self.track(array)])
        return value

    # Dispatch

    def arrive(self, original: Original, *arguments: Any, **keywords: Any) -> Any:
        """Under grad or vmap JAX dispatches in Python anyway, so that is the program's time."""
        if self.recorder.on and self.is_eager():
            self.recorder.begin(SLOW_PATH)
            self.arrived = True
        return original(*arguments, **keywords)

    def leave(self, _: Original, executable: Any, *others: Any, **keywords: Any) -> None:
        if self.recorder.on and executable is not None:
            self.recorder.skip()
            self.recorder.thread().mark += SLOW_PATH + self.results * EACH_RESULT

    def execute(self, original: Original, *arguments: Any) -> Any:
        self.end_compiling()
        self.has_run, self.began = True, perf_counter()
        return original(*arguments)

    def call(self, original: Original, *arguments: Any, **params: Any) -> Any:
        recorder, jaxpr = self.recorder, params["jaxpr"]
        tapped = recorder.on
        if tapped and not self.arrived:
            recorder.begin(SLOW_PATH)
        self.arrived = False
        is_new, again = jaxpr not in self.by_jaxpr, False
        if is_new:
            with recorder.start_up():
                again = self.meet(jaxpr, params["name"])
        computation = self.by_jaxpr[jaxpr]
        if tapped:
            computation.count(jaxpr, arguments)  # first, as the call may take over its operands
            reads = self.operands(jaxpr, arguments)
        entered = perf_counter()
        settings = params["name"], params["donated_invars"], params["keep_unused"]
        known = self.executables.get(jaxpr)
        if known is not None and known[0] == settings:
            outcome = known[1].unsafe_call(*arguments), *known[1:]
        else:
            # The plain run has its fast path, and comes here only to compile.
            compiles = (is_new or not recorder.tracing) and not again
            outcome = self.compiled(compiles, original, arguments, params)
            if computation and jax.device_count() == 1 and not outcome[-1]:
                self.executables[jaxpr] = settings, *outcome[1:]
        if tapped:
            if again:
                recorder.on_host(f"compiling {params['name']} again", self.began - entered)
            self.record(computation, reads, *outcome[:2])
        return outcome

    def meet(self, jaxpr: Any, name: str) -> bool:
        """Gives whether it is a loop outside jit, whose new closure is compiled at every call."""
        text = f"{name} {jaxpr}"
        met = text in self.by_text
        if not met:
            tracing = self.recorder.tracing
            self.by_text[text] = Computation(self.recorder, jaxpr, name) if tracing else None
        self.by_jaxpr[jaxpr] = self.by_text[text]
        return met and name in ("scan", "while", "cond")

    def compiled(self, is_start_up: bool, original: Original, arguments: Any, params: Any) -> Any:
        """Start-up lasts until the executable is called."""
        calls = self.compiling.setdefault(get_ident(), [])
        calls.append(is_start_up)
        if is_start_up:
            self.recorder.enter_start_up()
        try:
            return original(*arguments, **params)
        finally:
            self.end_compiling()
            calls.pop()

    def end_compiling(self) -> None:
        calls = self.compiling.get(get_ident())
        if calls and calls[-1]:
            calls[-1] = False
            self.recorder.leave_start_up()

    def ahead_of_time(self, original: Original, *arguments: Any, **keywords: Any) -> Any:
        if self.recorder.on:
            self.recorder.note(
                "A function from .lower().compile() is not seen, and counts as plain Python. "
                "Call the jitted function itself when tracing."
            )
        return original(*arguments, **keywords)

    def record(self, computation: Computation, reads: Any, results: Any, executable: Any) -> None:
        owners = [owner for owner in map(self.owner, results) if owner is not None]
        for owner in owners:
            owner.block_until_ready()
        seconds = perf_counter() - self.began
        # Most of the quickest call is the slow path's, which the program does not take by itself.
        self.quickest = min(self.quickest, seconds)
        seconds -= 0.8 * self.quickest
        if computation.scratch is None:  # what XLA needs on a CPU stands in for a GPU's
            computation.scratch = getattr(executable.memory_analysis(), "temp_size_in_bytes", 0)
        self.results = len(owners)
        writes = [self.track(owner) for owner in owners]
        calls, scratch = computation.calls, computation.scratch or 0
        self.recorder.record("jax", calls, seconds, reads, writes, scratch=scratch, alone=True)
