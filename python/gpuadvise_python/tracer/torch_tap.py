"""PyTorch, as its dispatcher sees it: the forward pass, the backward pass and the optimiser.

The library's own Python and its autograd are counted, and not timed, since the tap slows them.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterable, Sequence
from time import perf_counter
from typing import Any

import torch
from torch import Tensor
from torch.utils import _python_dispatch as modes

from . import torch_hooks
from .calls import Buffer, Call
from .frameworks import call_of
from .recorder import LONG_GAP, Recorder
from .torch_code import Operation, overhead, sum_overheads, types_in
from .torch_fused import LAYERS, MEBIBYTE, Layer
from .torch_table import NO_KERNEL
from .torch_tensors import Tensors, tensors_in

COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
running_node = torch._C._current_autograd_node

MOST_KNOWN = 50_000
# A gap between two calls is the tap's, and the library's own Python, up to this long ...
USUAL_GAP = 30e-6
# ... and longer by a share of the last kernel's time, since that has emptied the caches.
COLD_SHARE, COLDEST_GAP = 0.2, 400e-6
LEAVING = 8e-6  # the way back through the dispatcher, which comes after the tap
LONGEST_HICCUP = 50e-3
BACKWARD_WORKSPACE = 32 * MEBIBYTE  # cuBLAS takes a second one, for autograd's thread
IGNORED, VIEW, NO_WORK, KERNEL, FRESH, PIECES = range(6)
VIEWS = [overhead(views=1)], [overhead(views=1, recorded=1)]
NODE = overhead(nodes=1)


def install(recorder: Recorder) -> None:
    torch_hooks.watch_compilation(recorder)
    if recorder.tracing:
        tap = Torch(recorder)
        recorder.packages |= {"torch", "torchvision", "torchaudio", "einops", "transformers"}
        recorder.finders.append(tap.tensors.find)
        recorder.tidy["pytorch"] = sum_overheads
        torch_hooks.install(tap)
        recorder.on_start.append(tap.start)
        recorder.on_stop.append(tap.stop)


class Function:
    """What the tap needs to know of one of the dispatcher's operations."""

    def __init__(self, function: Any) -> None:
        self.function, schema = function, function._schema
        self.name = name = schema.name.partition("::")[2]
        has_kernel = functools.partial(
            torch._C._dispatch_has_kernel_for_dispatch_key, function.name()
        )
        self.kind = KERNEL
        if schema.name.startswith(("profiler::", "prim::")):
            self.kind = IGNORED
        elif name == "lift_fresh":
            self.kind = FRESH
        elif has_kernel(COMPOSITE) and not has_kernel("CPU"):  # whole, under inference_mode
            self.kind = PIECES
        elif function.is_view or name in NO_KERNEL:
            self.kind = VIEW if function.is_view else NO_WORK
        self.names = [argument.name for argument in schema.arguments]
        self.written = [a.name for a in schema.arguments if a.alias_info and a.alias_info.is_write]
        self.defaults = {a.name: a.default_value for a in schema.arguments if a.has_default_value()}
        # Other numbers are values, which change from call to call and cost the same.
        values = torch.Tag.pointwise in function.tags or name.startswith(
            ("_foreach", "fill", "full")
        )
        self.exact = (int, float) if name == "pow" else () if values else (int,)


class Fused:
    """A layer that has gone forward. The nodes of its pieces hold it until the graph is freed."""

    def __init__(self, backward: list[Call], scratch: int, gradient: Buffer) -> None:
        self.backward, self.scratch, self.gradient = backward, scratch, gradient
        self.kept: Any = None  # the owner of the memory that the backward pass needs
        self.task = -1  # the last backward pass that ran it


class Memory:
    """Stands for memory that only the GPU's version has."""


class Torch(modes.TorchDispatchMode):
    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self.recorder, self.tensors = recorder, Tensors(recorder)
        self.functions: dict[int, Function] = {}
        self.known: dict[object, Any] = {}
        self.pending: list[Call] = []  # counts that wait for the next call to be recorded with
        self.node: Any = None
        self.fused: Fused | None = None  # the layer that the node is a piece of
        self.task = -1
        self.stepping = False  # inside an optimiser
        self.place: Any = None  # the line and the loops of a backward pass or a step
        self.allowance = USUAL_GAP
        self.taps = 0  # the recorder's count at the last call
        self.last: Call | None = None
        self.shortest: dict[object, float] = {}  # gaps, by the calls on either side
        self.workspace = 0
        self.library = torch.library.Library("aten", "IMPL")
        for name in LAYERS:
            packet, _, overload = name.partition(".")
            function = getattr(getattr(torch.ops.aten, packet), overload)
            self.library.impl(function, functools.partial(self.layer, function), "AutogradCPU")

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # nothing is compiled in a traced run, and importing the compiler is slow

    def start(self) -> None:
        self.__enter__()

    def stop(self, _: Any) -> None:
        self.node = self.fused = None
        if self.is_active():
            self.__exit__(None, None, None)

    def is_active(self) -> bool:
        return modes._get_current_dispatch_mode() is self

    def unseen(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """Calls a function with the tap off."""
        if not self.is_active():
            return function(*arguments, **keywords)
        with modes._pop_mode_temporarily():
            return function(*arguments, **keywords)

    def about(self, function: Any) -> Function:
        about = self.functions[id(function)] = Function(function)
        return about

    def named(self, about: Function, arguments: Any, keywords: dict[str, Any]) -> dict[str, Any]:
        given = {**dict(zip(about.names, arguments)), **keywords}
        return {name: self.tensors.typed(value) for name, value in given.items()}

    # Time

    def begin(self, coming: object = None) -> float:
        """An operation starts. Gives the library's part of the time before it, taken as half."""
        recorder = self.recorder
        thread = recorder.thread()
        gap = max(0.0, perf_counter() - thread.mark)
        if self.node is not None or self.stepping:
            return (recorder.lap(thread, perf_counter()) if gap > LONG_GAP else gap) / 2
        if recorder.taps != self.taps or gap > LONGEST_HICCUP:  # the user's code has run
            recorder.begin(self.allowance)
            return min(gap, self.allowance) / 2
        if recorder.freed:  # the system was taking memory back
            recorder.begin()
            return 0.0
        # A library's own Python takes the same time whenever it runs. The rest is noise.
        pair = self.last, coming
        least = self.shortest.get(pair)
        self.shortest[pair] = gap if least is None else min(gap, least)
        if least is not None:
            thread.python += max(0.0, min(gap, least) - self.allowance)
        if gap > LONG_GAP:
            recorder.skip()
        return min(gap, self.allowance) / 2

    def record(
        self,
        calls: Sequence[Call],
        seconds: float,
        reads: Iterable[Buffer] = (),
        writes: Iterable[Buffer] = (),
        scratch: int = 0,
    ) -> None:
        recorder = self.recorder
        if self.pending:
            calls, self.pending = [*self.pending, *calls], []
        thread = recorder.thread()
        if seconds > LONG_GAP:
            seconds = max(seconds - thread.delay(), seconds / 20)
        self.allowance = min(USUAL_GAP + COLD_SHARE * seconds, COLDEST_GAP)
        line, nest = place = self.place or recorder.places.find(sys._getframe(1))
        if self.node is not None or self.stepping:
            self.place = place
        scratch += self.workspace
        recorder.add(thread, line, nest, "pytorch", False, calls, seconds, reads, writes, scratch)
        recorder.resume(thread)
        thread.mark += LEAVING
        self.taps, self.last = recorder.taps, calls[0] if calls else None

    # Operations

    def __torch_dispatch__(
        self, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        keywords = keywords or {}
        about = self.functions.get(id(function)) or self.about(function)
        kind = about.kind
        if kind == IGNORED or not self.recorder.on:
            self.recorder.thread().mark += LEAVING
            return function(*arguments, **keywords)
        if kind == PIECES:
            with self:
                return self.layer(function, *arguments, **keywords)
        node = running_node()
        if node is not self.node:
            self.enter_node(node)
        seconds = self.begin(about) - perf_counter()
        result = function._op(*arguments, **keywords)
        seconds += perf_counter()
        try:
            if self.fused is not None:
                self.piece_of(self.fused, seconds, result)
            elif kind == VIEW:
                self.record(VIEWS[torch.is_grad_enabled() and arguments[0].requires_grad], seconds)
            elif kind == KERNEL:
                self.operation(about, arguments, keywords, result, seconds)
            elif kind == NO_WORK:
                old = [self.tensors.buffer(tensor) for tensor in tensors_in(arguments)]
                new = [self.tensors.buffer(tensor) for tensor in tensors_in(result)]
                self.record(VIEWS[0], seconds, (), [buffer for buffer in new if buffer not in old])
            elif result.dim():  # from torch.tensor or torch.from_numpy
                self.tensors.from_host("torch.tensor", seconds, [result])
            else:
                self.tensors.buffer(result, host=True)
                self.record([overhead(views=2)], seconds)
        except Exception:  # a kind of tensor that cannot be described must not end the program
            self.record([call_of(about.name, f"unknown('{about.name}', result=fp32[()])")], seconds)
        return result

    def enter_node(self, node: Any) -> None:
        self.node, self.fused = node, None
        if node is None:
            self.place = None
            return
        task = torch._C._current_graph_task_id()
        if task != self.task:
            self.task, self.workspace, self.place = task, BACKWARD_WORKSPACE, None
            self.pending.append(overhead(passes=1))
        self.fused = node.metadata.get(Fused)
        if self.fused is None:
            self.pending.append(NODE)

    def operation(
        self, about: Function, arguments: Any, keywords: Any, result: Any, seconds: float
    ) -> None:
        tensors = self.tensors
        given, reads = tensors.describe_all([*arguments, *keywords.values()], about.exact)
        outputs = [result] if type(result) is Tensor else list(tensors_in(result))
        if not reads and next(tensors_in(arguments), None) is not None:  # scalars of the host's
            for tensor in outputs:
                tensors.buffer(tensor, host=not tensor.dim())
            self.record(() if self.stepping else VIEWS[0], seconds)
            return
        for name in about.written:
            position = about.names.index(name)
            value = arguments[position] if position < len(arguments) else keywords.get(name)
            outputs += [tensor for tensor in tensors_in(value) if tensor is not result]
        writes = [tensors.buffer(tensor) for tensor in outputs]
        if about.written:
            for buffer in writes:
                self.recorder.upload(buffer)
        recorded = tensors.needs_gradient and bool(outputs) and torch.is_grad_enabled()
        key = (about, given, recorded, (outputs[0].dtype, outputs[0].shape) if outputs else None)
        known = self.known.get(key)
        if known is None:
            if len(self.known) > MOST_KNOWN:
                self.known.clear()
                self.shortest.clear()
            named, results = (
                self.named(about, arguments, keywords),
                types_in(tensors.typed(outputs)),
            )
            call = Operation(about.function, named, results, about.defaults)
            calls = call.calls() + [overhead(recorded=1)] * recorded
            known = self.known[key] = calls, call.scratch()
        self.record(known[0], seconds, reads, writes, known[1])

    # Layers that a GPU fuses

    def layer(self, function: Any, *arguments: Any, **keywords: Any) -> Any:
        """Stands in for a composite operation, above autograd."""
        pieces = functools.partial(function._op_dk, COMPOSITE, *arguments, **keywords)
        rule = LAYERS.get(function.__name__)
        tapped = self.recorder.on and self.is_active()
        tensors = list(tensors_in([*arguments, *keywords.values()]))
        plain = all(t.layout is torch.strided and not t.is_nested for t in tensors)
        if not (rule and tapped and plain) or torch._C._are_functorch_transforms_active():
            return pieces()
        if running_node() is not self.node:
            self.enter_node(running_node())
        seconds = self.begin(function)
        _, reads = self.tensors.describe_all(tensors, ())
        given = self.named(
            self.functions.get(id(function)) or self.about(function), arguments, keywords
        )
        layer = rule(function.__name__.partition(".")[0], given) if reads else None
        self.recorder.skip()
        if layer is None:
            return pieces()
        if layer not in self.known:
            self.known[layer] = [calls_of(function.__name__, code) for code in layer[:2]]
        forward, backward = self.known[layer]
        first = torch.autograd._get_sequence_nr()
        seconds -= perf_counter()
        result = self.unseen(pieces)
        seconds += perf_counter()
        writes = [self.tensors.buffer(tensor) for tensor in tensors_in(result)]
        nodes = [tensor.grad_fn for tensor in tensors_in(result) if tensor.grad_fn is not None]
        if nodes:
            self.mark(nodes, first, layer, backward, reads[0])
            self.pending.append(overhead(recorded=1))
        self.record(forward, seconds, reads, writes, layer.scratch)
        return result

    def mark(
        self, nodes: list[Any], first: int, layer: Layer, calls: list[Call], x: Buffer
    ) -> None:
        """Marks the nodes that the layer's pieces have added to the graph."""
        fused = Fused(calls, layer.scratch, Buffer("pytorch", x.dtype, x.shape, x.nbytes))
        fused.kept = Memory()
        self.recorder.track(fused.kept, "pytorch", "uint8", (layer.kept,), layer.kept)
        last = torch.autograd._get_sequence_nr()
        while nodes:
            node = nodes.pop()
            if node and first <= node._sequence_nr() < last and Fused not in node.metadata:
                node.metadata[Fused] = fused
                nodes += [following for following, _ in node.next_functions]

    def piece_of(self, fused: Fused, seconds: float, result: Any) -> None:
        """A piece of a fused layer's backward pass. The first stands for them all."""
        for tensor in tensors_in(result):
            if tensor.layout is torch.strided:
                storage = tensor.untyped_storage()
                if id(storage) not in self.recorder.buffers:
                    self.recorder.alias(storage, fused.gradient)
        if fused.task == self.task:
            self.record((), seconds)
            return
        fused.task = self.task
        calls = [NODE, *fused.backward]
        self.record(calls, seconds, (), [fused.gradient], fused.scratch + fused.gradient.nbytes)
        fused.kept = None


def calls_of(name: str, code: str) -> list[Call]:
    return [call_of(name.partition(".")[0], part) for part in code.split("; ")]
