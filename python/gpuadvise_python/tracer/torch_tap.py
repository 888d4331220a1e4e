"""PyTorch, as its dispatcher sees it: the forward pass, the backward pass and the optimiser.

In the port every tensor is on the GPU, except those inside a data loader and the scalars that
`torch.tensor` makes, such as an optimiser's step counters. The library's own Python and autograd
are counted, and not timed, since the tap slows them.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from time import perf_counter
from typing import Any

import torch
from torch.utils import _python_dispatch as modes

from . import torch_hooks
from .calls import Buffer, Call
from .frameworks import call_of
from .recorder import Recorder
from .torch_code import NO_KERNEL, Operation, Type, dtype_name, overhead, sum_overheads, types_in
from .torch_fused import LAYERS, MEBIBYTE, Layer

Tensor = torch.Tensor
COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
running_node = torch._C._current_autograd_node

MOST_KNOWN = 50_000
# A gap between two calls is the tap's, and the library's own Python, up to this long ...
USUAL_GAP = 40e-6
# ... and longer by a share of the last kernel's time, since that has emptied the caches.
COLD_SHARE, COLDEST_GAP = 0.2, 400e-6
BACKWARD_WORKSPACE = 32 * MEBIBYTE  # cuBLAS takes a second one, for autograd's thread
IGNORED, VIEW, KERNEL, FRESH, PIECES = range(5)


def install(recorder: Recorder) -> None:
    torch_hooks.watch_compilation(recorder)
    if recorder.tracing:
        tap = Torch(recorder)
        torch_hooks.install(tap)
        recorder.packages |= {"torch", "torchvision", "torchaudio", "einops", "transformers"}
        recorder.finders.append(tap.find)
        recorder.tidy["pytorch"] = sum_overheads
        recorder.on_start.append(tap.start)
        recorder.on_stop.append(tap.stop)


def tensors_in(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from tensors_in(item)


class Function:
    """What the tap needs to know of one of the dispatcher's operations."""

    def __init__(self, function: Any) -> None:
        schema = function._schema
        name = schema.name.partition("::")[2]
        self.kind = KERNEL
        if schema.name.startswith("profiler::"):
            self.kind = IGNORED
        elif name == "lift_fresh":
            self.kind = FRESH
        elif torch._C._dispatch_has_kernel_for_dispatch_key(function.name(), COMPOSITE):
            # Under inference_mode they arrive whole. One with a kernel of its own must run that.
            own = torch._C._dispatch_has_kernel_for_dispatch_key(function.name(), "CPU")
            self.kind = KERNEL if own else PIECES
        elif function.is_view or name in NO_KERNEL:
            self.kind = VIEW
        self.names = [argument.name for argument in schema.arguments]
        self.written = [a.name for a in schema.arguments if a.alias_info and a.alias_info.is_write]
        self.defaults = {a.name: a.default_value for a in schema.arguments if a.has_default_value()}
        self.exact = name == "pow" or not (
            torch.Tag.pointwise in function.tags or name.startswith(("_foreach", "fill", "full"))
        )  # other numbers are values, which change from call to call and cost the same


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
        super().__init__()  # type: ignore[no-untyped-call]
        self.recorder = recorder
        self.functions: dict[Any, Function] = {}
        self.known: dict[object, Any] = {}
        self.pending: list[Call] = []  # counts that wait for the next call to be recorded with
        self.node: Any = None
        self.task = -1
        self.stepping = False  # inside an optimiser
        self.allowance = USUAL_GAP
        self.workspace = 0
        self.library = torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call]
        for name in LAYERS:
            packet, _, overload = name.partition(".")
            function = getattr(getattr(torch.ops.aten, packet), overload)
            self.library.impl(function, functools.partial(self.layer, function), "AutogradCPU")

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # nothing is compiled in a traced run, and importing the compiler is slow

    def start(self) -> None:
        self.__enter__()  # type: ignore[no-untyped-call]

    def stop(self, _: Any) -> None:
        self.node = None
        if self.is_active():
            self.__exit__(None, None, None)  # type: ignore[no-untyped-call]

    def is_active(self) -> bool:
        return modes._get_current_dispatch_mode() is self

    def unseen(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """Calls a function with the tap off."""
        if not self.is_active():
            return function(*arguments, **keywords)
        with modes._pop_mode_temporarily():
            return function(*arguments, **keywords)

    # Memory

    def buffer(self, tensor: Tensor, host: bool = False) -> Buffer:
        recorder = self.recorder
        try:
            owner: Any = tensor.untyped_storage()
        except (RuntimeError, NotImplementedError):  # it is sparse, or wraps another
            owner = tensor
        known = recorder.buffers.get(id(owner))
        if known is not None:
            return known
        if owner is tensor:
            nbytes = (tensor._nnz() * 5 if is_sparse(tensor) else 0) * tensor.element_size()
        else:
            nbytes = owner.nbytes()
        count = nbytes // tensor.element_size()
        whole = not tensor.is_nested and tensor.numel() == count
        shape = tuple(tensor.shape) if whole else (count,)
        return recorder.track(owner, "pytorch", dtype_name(tensor), shape, nbytes, host)

    def find(self, value: Any) -> list[Buffer] | None:
        tensors: Iterable[Tensor]
        if isinstance(value, Tensor):
            tensors = [value]
        elif isinstance(value, torch.nn.Module):
            tensors = [*value.parameters(), *value.buffers()]
        else:
            return None
        return [self.buffer(tensor) for tensor in tensors]

    def from_host(self, label: str, seconds: float, tensors: Iterable[Tensor]) -> None:
        """The host has made these, and the port copies them up."""
        made = []
        for tensor in tensors:
            old = self.buffer(tensor)
            buffer = Buffer("pytorch", old.dtype, tuple(tensor.shape), old.nbytes)
            if tensor.layout is torch.strided:
                self.recorder.alias(tensor.untyped_storage(), buffer)
            made.append(buffer)
        self.recorder.on_host(label, seconds, (), made)

    def to_host(self, label: str, tensor: Tensor) -> Buffer:
        """The port copies a tensor down. Gives the buffer of what is copied."""
        recorder = self.recorder
        seconds = self.begin()
        buffer = self.buffer(tensor)
        nbytes = tensor.numel() * tensor.element_size()
        if 2 * nbytes <= buffer.nbytes:  # only the view, and not all that it is a view of
            whole, part = buffer, Type(dtype_name(tensor), tensor.shape)
            buffer = Buffer("pytorch", part.dtype, part.shape, nbytes)
            calls = self.known.setdefault(repr(part), [call_of("clone", f"{part}.clone()")])
            recorder.record("pytorch", calls, 0.0, [whole], [buffer])
        if not buffer.host:
            recorder.on_host(label, seconds, [buffer])
        return buffer

    # Describing values

    def describe(self, value: Any, reads: list[Buffer], exact: bool) -> Any:
        """A key that says all that the code depends on."""
        if isinstance(value, Tensor):
            buffer = self.buffer(value)
            if buffer.host:
                return float
            reads.append(buffer)
            return (value.dtype, value.shape, buffer.nbytes if is_sparse(value) else 0)
        kind = type(value)
        if kind is list or kind is tuple:
            return tuple([self.describe(item, reads, exact) for item in value])
        if kind is bool or kind is str or value is None or (exact and kind is int):
            return value
        return kind

    def typed(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            if self.buffer(value).host:
                return 2.0
            nonzeros = max(1, value._nnz()) if is_sparse(value) else 0
            return Type(dtype_name(value), value.shape, nonzeros)
        if isinstance(value, (list, tuple)):
            return tuple(self.typed(item) for item in value)
        return value if isinstance(value, (int, float, complex, str)) else None

    def named(self, about: Function, arguments: Any, keywords: dict[str, Any]) -> dict[str, Any]:
        given = {**dict(zip(about.names, arguments)), **keywords}
        return {name: self.typed(value) for name, value in given.items()}

    def about(self, function: Any) -> Function:
        about = self.functions[function] = Function(function)
        return about

    # Time

    def begin(self) -> float:
        """An operation starts. Gives the time before it that was the library's."""
        recorder = self.recorder
        thread = recorder.thread()
        gap = perf_counter() - thread.mark
        if gap < self.allowance or self.node is not None or self.stepping:
            return recorder.lap(thread, perf_counter()) / 2
        recorder.begin(self.allowance)
        return self.allowance / 2

    def record(
        self, calls: list[Call], seconds: float, reads: Any, writes: Any, scratch: int = 0
    ) -> None:
        if self.pending:
            calls, self.pending = self.pending + calls, []
        self.allowance = min(USUAL_GAP + COLD_SHARE * seconds, COLDEST_GAP)
        scratch += self.workspace
        self.recorder.record("pytorch", calls, seconds, reads, writes, scratch=scratch)

    # Operations

    def __torch_dispatch__(
        self, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        keywords = keywords or {}
        about = self.functions.get(function) or self.about(function)
        if about.kind == IGNORED or not self.recorder.on:
            return function(*arguments, **keywords)
        if about.kind == PIECES:
            with self:
                return self.layer(function, *arguments, **keywords)
        node = running_node()
        if node is not self.node:
            self.enter_node(node)
        seconds = self.begin() - perf_counter()
        result = function(*arguments, **keywords)
        seconds += perf_counter()
        try:
            fused = node.metadata.get(Fused) if node is not None else None
            if fused is not None:
                self.piece_of(fused, seconds, result)
            elif about.kind == FRESH:
                self.fresh(result, seconds)
            else:
                self.operation(function, about, arguments, keywords, result, seconds)
        except Exception:  # a kind of tensor that cannot be described must not end the program
            name = function._schema.name.partition("::")[2]
            unknown = [call_of(name, f"unknown('{name}', result=fp32[()])")]
            self.record(self.known.setdefault(name, unknown), seconds, (), ())
        return result

    def enter_node(self, node: Any) -> None:
        self.node = node
        if node is None:
            return
        task = torch._C._current_graph_task_id()
        if task != self.task:
            self.task, self.workspace = task, BACKWARD_WORKSPACE
            self.pending.append(overhead(passes=1))
        if Fused not in node.metadata:
            self.pending.append(overhead(nodes=1))

    def fresh(self, tensor: Tensor, seconds: float) -> None:
        """From torch.tensor or torch.from_numpy."""
        if tensor.dim():
            self.from_host("torch.tensor", seconds, [tensor])
        else:
            self.buffer(tensor, host=True)
            self.record([overhead(views=2)], seconds, (), ())

    def operation(
        self,
        function: Any,
        about: Function,
        arguments: Any,
        keywords: Any,
        result: Any,
        time: float,
    ) -> None:
        recorded = torch.is_grad_enabled() and any(t.requires_grad for t in tensors_in(arguments))
        reads: list[Buffer] = []
        if about.kind == VIEW:
            if not function.is_view:
                reads = [self.buffer(tensor) for tensor in tensors_in(arguments)]
            made = [] if function.is_view else [self.buffer(t) for t in tensors_in(result)]
            made = [buffer for buffer in made if buffer not in reads]
            self.record([overhead(views=1, recorded=int(recorded))], time, (), made)
            return
        given = self.describe([*arguments, *keywords.values()], reads, about.exact)
        outputs = list(tensors_in(result))
        if not reads and next(tensors_in(arguments), None) is not None:  # scalars of the host's
            for tensor in outputs:
                self.buffer(tensor, host=not tensor.dim())
            self.record([] if self.stepping else [overhead(views=1)], time, (), ())
            return
        for name in about.written:
            position = about.names.index(name)
            value = arguments[position] if position < len(arguments) else keywords.get(name)
            outputs += [tensor for tensor in tensors_in(value) if tensor is not result]
        writes = [self.buffer(tensor) for tensor in outputs]
        for buffer in writes:
            self.recorder.upload(buffer)
        exponent = arguments[1] if about.names[1:2] == ["exponent"] else None
        shapes = tuple([tensor.shape for tensor in outputs[:2]])
        dtype = outputs[0].dtype if outputs else None
        key = (function, given, shapes, dtype, recorded, type(exponent) is float and exponent)
        known = self.known.get(key)
        if known is None:
            if len(self.known) > MOST_KNOWN:
                self.known.clear()
            named = self.named(about, arguments, keywords)
            call = Operation(function, named, types_in(self.typed(outputs)), about.defaults)
            known = self.known[key] = (
                call.calls() + [overhead(recorded=1)] * (recorded and bool(outputs)),
                call.scratch(),
            )
        self.record(known[0], time, reads, writes, known[1])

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
        seconds = self.begin()
        reads: list[Buffer] = []
        given = self.named(
            self.functions.get(function) or self.about(function), arguments, keywords
        )
        self.describe(tensors, reads, False)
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
        writes = [self.buffer(tensor) for tensor in tensors_in(result)]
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
            self.record([], seconds, (), ())
            return
        fused.task = self.task
        calls = [overhead(nodes=1), *fused.backward]
        self.record(calls, seconds, (), [fused.gradient], fused.scratch + fused.gradient.nbytes)
        fused.kept = None


def is_sparse(tensor: Tensor) -> bool:
    return tensor.layout is not torch.strided and "sparse" in str(tensor.layout)


def calls_of(name: str, code: str) -> list[Call]:
    return [call_of(name.partition(".")[0], part) for part in code.split("; ")]
