"""What PyTorch does outside its dispatcher: optimisers, data loaders, reads and compilation."""

from __future__ import annotations

import importlib
import threading
from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING, Any

import torch

from .frameworks import replace
from .recorder import Recorder
from .torch_code import overhead
from .torch_tensors import tensors_in

if TYPE_CHECKING:
    from .torch_tap import Torch


def watch_compilation(recorder: Recorder) -> None:
    """The traced run is eager. In the plain run, compiling is start-up."""

    def compile_(original: Callable[..., Any], model: Any = None, **options: Any) -> Any:
        if recorder.tracing:
            recorder.note(
                "torch.compile is left out of the GPU version, which runs the same code eagerly. "
                "Compiled, it would launch fewer kernels."
            )
            return model if model is not None else lambda function: function
        with recorder.start_up():
            callbacks = importlib.import_module("torch._dynamo.callback").callback_handler
        if began not in callbacks.start_callbacks:
            callbacks.register_start_callback(began)
            callbacks.register_end_callback(lambda *_: recorder.leave_start_up())
        return original(model, **options)

    def began(*_: Any) -> None:
        recorder.enter_start_up()

    replace(torch, "compile", compile_)


def install(tap: Torch) -> None:
    watch_optimisers(tap)
    watch_loaders(tap)
    watch_reads(tap)
    watch_threads(tap)


def watch_threads(tap: Torch) -> None:
    """A dispatch mode holds for one thread only."""

    def run(original: Callable[[], None]) -> None:
        with tap:
            original()

    def start(original: Callable[..., None], thread: threading.Thread) -> None:
        if tap.is_active():
            replace(thread, "run", run)
        original(thread)

    replace(threading.Thread, "start", start)


def watch_optimisers(tap: Torch) -> None:
    """On a GPU they work on lists of tensors by default. Here they do the same sums that way."""
    optimisers = importlib.import_module("torch.optim.optimizer")
    replace(optimisers, "_get_foreach_kernels_supported_devices", lambda usual: [*usual(), "cpu"])

    def before(optimiser: Any, arguments: Any, keywords: Any) -> None:
        if not tap.recorder.on:
            return
        tap.enter_node(None)
        seconds = tap.begin()
        count = sum(len(group["params"]) for group in optimiser.param_groups)
        for state in optimiser.state.values():
            if isinstance(state.get("step"), torch.Tensor):
                tap.tensors.buffer(state["step"], host=True)
        counters = count if "betas" in optimiser.defaults or "eps" in optimiser.defaults else 0
        tap.record([overhead(steps=1, parameters=count, counters=counters)], seconds)
        # A closure is the user's own code, whose plain Python counts.
        tap.stepping = len(arguments) < 2 and not keywords

    def after(*_: Any) -> None:
        tap.enter_node(None)
        if tap.stepping:
            tap.record([], tap.begin())
        tap.stepping, tap.place = False, None

    optimisers.register_optimizer_step_pre_hook(before)
    optimisers.register_optimizer_step_post_hook(after)


def watch_loaders(tap: Torch) -> None:
    """All that a loader does stays on the host, and each batch is copied up."""
    recorder = tap.recorder
    loaders = importlib.import_module("torch.utils.data.dataloader")

    def start(original: Callable[..., Any], loader: Any) -> Any:
        if recorder.on and loader.num_workers:
            recorder.note(
                "A DataLoader's workers are not traced. Only the time spent waiting for them "
                "counts, and a faster step would wait longer."
            )
        return tap.unseen(original, loader)

    def next_batch(original: Callable[..., Any], iterator: Any) -> Any:
        if not recorder.on or not tap.is_active():
            return original(iterator)
        recorder.begin()
        batch = tap.unseen(original, iterator)
        seconds = recorder.lap(recorder.thread(), perf_counter())
        tap.tensors.from_host("DataLoader", seconds, tensors_in(batch))
        return batch

    replace(loaders.DataLoader, "__iter__", start)
    replace(loaders._BaseDataLoaderIter, "__next__", next_batch)


def watch_reads(tap: Torch) -> None:
    """These are no operations on a CPU, and a wait and a copy on a GPU."""
    recorder = tap.recorder

    def read(original: Callable[..., Any], tensor: Any, *arguments: Any, **keywords: Any) -> Any:
        if not recorder.on or not tap.is_active() or tensor.is_nested:
            return original(tensor, *arguments, **keywords)
        name = original.__name__
        label = "printing" if name == "__repr__" else f"Tensor.{name}"
        buffer = tap.tensors.to_host(label, tap.begin(), tensor)
        result = tap.unseen(original, tensor, *arguments, **keywords)
        if name == "numpy":
            recorder.alias(result, buffer)
        return result

    for name in ("numpy", "tolist", "cpu", "__repr__"):
        replace(torch.Tensor, name, read)
