"""Runs the user's program once, traced or plain, and writes the record of that run.

python -m gpuadvise_python.tracer.run [--plain] [--function NAME] RECORD script.py ARGUMENTS
"""

from __future__ import annotations

import _thread
import argparse
import atexit
import builtins
import functools
import inspect
import os
import runpy
import sys
import time
import types
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from time import perf_counter
from typing import Any

from .clock import Stopwatch
from .loading import UserModules, watch_imports
from .record import write_record
from .recorder import Recorder
from .regions import Region, untapped
from .stages import Thread

TICK = 0.05  # seconds between looks at the time limit, and at regions that run untapped


class TracedPart:
    """Every call of the chosen function, or else the whole program."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.calls = self.depth = self.importing = 0
        self.seconds = 0.0
        self.watch = Stopwatch()
        self.forks = 0
        self.is_generator = False

    def __reduce__(self) -> tuple[Any, ...]:
        return untapped()

    def wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        self.is_generator = inspect.isgeneratorfunction(function)

        @functools.wraps(function)
        def traced(*arguments: Any, **keywords: Any) -> Any:
            if not hasattr(self, "start"):  # it was pickled, and is in another process
                return function(*arguments, **keywords)
            self.start(function, arguments, keywords)
            result = None
            try:
                result = function(*arguments, **keywords)
                return result
            finally:
                self.stop(result)

        self.recorder.places.boundary = traced.__code__  # type: ignore[attr-defined]
        return traced

    def start(self, function: Any = None, arguments: Any = (), keywords: Any = None) -> None:
        self.depth += 1
        if self.depth > 1:
            return
        recorder = self.recorder
        self.calls += 1
        self.importing, recorder.start_up_depth = recorder.start_up_depth, 0
        if recorder.tracing and function is not None:
            code = getattr(inspect.unwrap(function), "__code__", None)
            names = code.co_varnames[: code.co_argcount] if code else ()
            names += ("argument",) * len(arguments)
            for name, value in [*zip(names, arguments), *keywords.items()]:
                for buffer in recorder.buffers_in(value):
                    buffer.name, buffer.flow = name, None  # each call uploads its arguments
                    if buffer.library == "numpy":
                        recorder.upload(buffer)
        recorder.inside = True
        recorder.switch()
        for hook in recorder.on_start:
            hook()
        self.watch = Stopwatch()
        recorder.skip()

    def stop(self, result: Any = None) -> None:
        self.depth -= 1
        if self.depth > 0:
            return
        recorder = self.recorder
        if recorder.tracing:
            self.close(recorder.thread())
        for hook in reversed(recorder.on_stop):
            hook(result)
        self.seconds += self.watch.seconds()
        recorder.inside, recorder.start_up_depth = False, self.importing
        recorder.switch()
        for thread in list(recorder.threads.values()):
            if thread.calls:
                recorder.flush(thread)
        if recorder.tracing:
            for buffer in set(recorder.buffers_in(result)):
                if buffer.flow is not None:
                    buffer.flow.returned += 1

    def close(self, thread: Thread) -> None:
        """Gives the time since a thread's last tap to what it was doing."""
        recorder = self.recorder
        if thread.open and self.depth:
            call = thread.open[-1]
            where = (call.site.line, thread.base)
            recorder.on_host(call.callee.name, recorder.lap(thread, perf_counter()), where=where)
        else:
            recorder.plain(*thread.marker, recorder.gap(thread, perf_counter()))

    def interrupt(self, main: int) -> None:
        """Ends the trace from another thread, while the program is still running."""
        recorder = self.recorder
        if not recorder.inside:
            return
        self.seconds += self.watch.wall()
        if recorder.start_up_depth:
            recorder.start_up_seconds += recorder.start_up_watch.wall()
        elif main in recorder.threads:
            recorder.threads[main].delay()  # from here on, it is this thread's that is read
            self.close(recorder.threads[main])
        recorder.inside = False
        recorder.switch()
        time.sleep(TICK)  # for a tap that is under way


def options_of(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plain", action="store_true", help="only time it")
    parser.add_argument("--module", action="store_true", help="as python -m does")
    parser.add_argument("--function", default="")
    parser.add_argument("--include", action="append", default=[])
    parser.add_argument("--time-limit", type=float, default=0)
    parser.add_argument("rest", nargs=argparse.REMAINDER, help="the record, then the program")
    options = parser.parse_args(words)
    options.record, *options.program = options.rest
    return options


def execute(options: argparse.Namespace, modules: UserModules, part: TracedPart) -> None:
    """Starts the program as the interpreter would have."""
    target = options.program[0]
    sys.argv = list(options.program)
    isolated = sys.flags.isolated or getattr(sys.flags, "safe_path", False)
    if not isolated:
        sys.path.insert(
            0, os.getcwd() if options.module else os.path.dirname(os.path.realpath(target))
        )
    if not options.function:
        part.start()
    with part.recorder.start_up():
        if options.module:
            modules.include.add(target.partition(".")[0])
            _, spec, code = runpy._get_module_details(target, SystemExit)  # type: ignore[attr-defined]
            path = sys.argv[0] = spec.origin
        else:
            spec, path = None, os.path.abspath(target)
            code = modules.compile(path, os.path.splitext(os.path.basename(path))[0])
    modules.main = path
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(main).update(
        __file__=path,
        __spec__=spec,
        __package__=spec and spec.parent,
        __loader__=SourceFileLoader("__main__", path),
        __builtins__=builtins,
        __cached__=None,
    )
    exec(code, vars(main))


def without_own_frames(error: BaseException | None, own: str) -> None:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        kept, link = [], error.__traceback__
        while link is not None:
            file = link.tb_frame.f_code.co_filename
            if not file.startswith((own, "<frozen importlib")):
                kept.append(link)
            link = link.tb_next
        for link, following in zip(kept, [*kept[1:], None]):
            link.tb_next = following
        error.__traceback__ = kept[0] if kept else None
        error = error.__cause__ or error.__context__


def main() -> None:
    options = options_of(sys.argv[1:])
    recorder = Recorder(tracing=not options.plain)
    part = TracedPart(recorder)
    modules = UserModules(recorder, options.function, options.include, part)
    process, main_thread, began = os.getpid(), _thread.get_ident(), perf_counter()
    finishing = _thread.allocate_lock()

    def finish() -> None:
        if os.getpid() == process and finishing.acquire():
            if recorder.inside:
                part.depth = 1
                part.stop()
            write_record(options.record, recorder, part, modules, stopped=False)

    def watch() -> None:
        while not options.time_limit or perf_counter() - began < options.time_limit:
            time.sleep(TICK)
            Region.wake_all()
        if finishing.acquire(blocking=False):
            part.interrupt(main_thread)
            write_record(options.record, recorder, part, modules, stopped=True)
            os._exit(0)

    def forked() -> None:
        part.forks += recorder.inside

    def in_child() -> None:
        recorder.tracing = False
        recorder.switch()

    os.register_at_fork(before=forked, after_in_child=in_child)
    atexit.register(finish)  # it runs after the program's threads and its own exit handlers
    if recorder.tracing or options.time_limit:
        _thread.start_new_thread(watch, ())
    sys.meta_path.insert(0, modules)
    watch_imports(recorder)
    sys.setrecursionlimit(sys.getrecursionlimit() + 50)  # for the frames of the taps
    try:
        execute(options, modules, part)
    except (Exception, KeyboardInterrupt) as error:
        without_own_frames(error, recorder.places.own)
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(130 if isinstance(error, KeyboardInterrupt) else 1)


if __name__ == "__main__":
    main()
