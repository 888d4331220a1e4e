"""Installs each library's tap once the program has imported the library."""

from __future__ import annotations

import importlib
import re
import sys

from .recorder import Recorder

# The package, its tap in this one, and the oldest and newest releases that the tap is tested with.
TAPS = {
    "numpy": ("numpy_tap", (1, 24), (2, 5)),
    "torch": ("torch_tap", (2, 10), (2, 10)),
    "jax": ("jax_tap", (0, 10), (0, 10)),
    "numba": ("numba_tap", (0, 68), (0, 68)),
}


def install_tap(recorder: Recorder, package: str) -> None:
    if package in recorder.versions:
        return
    tap, oldest, newest = TAPS[package]
    version = recorder.versions[package] = getattr(sys.modules[package], "__version__", "")
    started = len(recorder.on_start)
    try:
        importlib.import_module(f".{tap}", __package__).install(recorder)
    except Exception as error:  # a release that has moved what the tap needs
        recorder.note(
            f"{package} {version} could not be tapped ({type(error).__name__}: {error}), "
            "so its calls count as work that stays on the host."
        )
        return
    if not oldest <= tuple(map(int, re.findall(r"\d+", version)[:2])) <= newest:
        recorder.note(f"The tracer has not been tested with {package} {version}.")
    if recorder.inside:
        for hook in recorder.on_start[started:]:
            hook()
