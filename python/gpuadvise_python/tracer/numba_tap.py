"""Numba's functions stay on the host like any library's. Only compiling them is start-up."""

from __future__ import annotations

from typing import Any

from numba.core import event

from .recorder import Recorder


def install(recorder: Recorder) -> None:
    class Compiling(event.Listener):
        def on_start(self, _: Any) -> None:
            recorder.enter_start_up()

        def on_end(self, _: Any) -> None:
            recorder.leave_start_up()

    event.register("numba:compiler_lock", Compiling())
