"""Layers that the CPU runs in pieces, and a GPU as one call or a few.

Each function takes the layer's arguments by name, with types for tensors, and says what the GPU
runs going forward and back, or gives None where the GPU too runs the pieces.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .torch_code import Type, size_of

MEBIBYTE = 1 << 20


class Layer(NamedTuple):
    forward: str
    backward: str
    kept: int = 0  # bytes that stay from the forward pass until the backward one
    scratch: int = 0  # bytes that either pass needs while it runs


def dropout(_: str, given: dict[str, Any]) -> Layer | None:
    x = given["input"]
    if not given["train"] or not 0 < given["p"] < 1:
        return None
    mask = Type("bool", x.shape)
    return Layer(f"F.dropout({x})", f"aten.elementwise('dropout_backward', {x}, {mask})", x.size)


def attention(_: str, given: dict[str, Any]) -> Layer | None:
    inputs = [given["query"], given["key"], given["value"]]
    if inputs[0].dtype == "fp64" or len(inputs[0].shape) != 4:
        return None
    mask = given.get("attn_mask")
    words = ", ".join(map(repr, inputs + [mask] * (mask is not None)))
    words += ", is_causal=True" * bool(given.get("is_causal"))
    return Layer(
        f"F.scaled_dot_product_attention({words})",
        f"aten.attention_backward({words})",
        kept=size_of(*inputs),
        scratch=size_of(*inputs),
    )


def rms_norm(_: str, given: dict[str, Any]) -> Layer:
    x = given["input"]
    return Layer(
        f"F.rms_norm({x}, {given['normalized_shape']})",
        f"aten.reduction('rms_norm_backward', {x}, {x}, over={x.shape[-1]}, each=2, helpers=1)",
    )


def recurrent(name: str, given: dict[str, Any]) -> Layer:
    """cuDNN keeps the gates, the cell and the output of every step for the backward pass."""
    kind = name.partition("_")[0]
    state = given["hx"][-1] if kind == "lstm" else given["hx"]
    hidden, x = state.shape[-1], given.get("input")
    if x is None:  # a packed batch, taken as that many sequences of their mean length
        data, steps = given["data"], given["batch_sizes"].size
        x = Type(data.dtype, (steps, -(-data.shape[0] // steps), data.shape[1]))
    words = f"{x}, {hidden}, {given['num_layers']}"
    words += "".join(f", {key}=True" for key in ("bidirectional", "batch_first") if given.get(key))
    outputs = size_of(Type(x.dtype, (*x.shape[:-1], hidden, state.shape[0])))
    gates = {"lstm": 4, "gru": 3, "rnn": 1}[kind]
    return Layer(
        f"{kind}({words})",
        f"aten.{kind}_backward({words})",
        kept=(gates + 1) * outputs,
        scratch=gates * outputs + 9 * MEBIBYTE,
    )


def cell(name: str, given: dict[str, Any]) -> Layer:
    """Two products, and one kernel for all the gates."""
    x, first, second = given["input"], given["w_ih"], given["w_hh"]
    state = Type(x.dtype, (x.shape[0], second.shape[1]))
    gates = Type(x.dtype, (x.shape[0], second.shape[0]))
    return Layer(
        f"F.linear({x}, {first}); F.linear({state}, {second}); "
        f"aten.elementwise('{name}', {gates}, {gates}, like='tanh')",
        f"aten.elementwise('{name}_backward', {gates}, {gates}, like='tanh'); {gates}.sum(0); "
        f"{gates} @ {second}; {gates}.T @ {state}; {gates}.T @ {x}; {first} + {first}; "
        f"{second} + {second}; aten.elementwise('biases', {state}, helpers=2); "
        "aten.overhead(views=8, nodes=4)",
        kept=size_of(gates),
    )


LAYERS: dict[str, Callable[[str, dict[str, Any]], Layer | None]] = {
    "dropout.default": dropout,
    "scaled_dot_product_attention.default": attention,
    "rms_norm.default": rms_norm,
    "lstm_cell.default": cell,
    "gru_cell.default": cell,
    **{
        f"{kind}.{overload}": recurrent
        for kind in ("lstm", "gru", "rnn_tanh", "rnn_relu")
        for overload in ("input", "data")
    },
}
