"""From one call of PyTorch's dispatcher on the CPU to the code of the kernels that a GPU runs.

Most calls are written as the function of the same name. The rest are in `torch_table`, or are
known by their class: elementwise, a reduction, a gather or a scatter.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import torch

from .calls import ITEM_BYTES, Call, type_text
from .frameworks import by_name, call_of
from .torch_table import CODE, COSTS, FILLS, LOOPS, OPERATORS, REDUCTIONS, SAME_NAME, WAIT, ZEROS

DTYPES = {
    torch.bool: "bool", torch.int8: "int8", torch.uint8: "uint8", torch.int16: "int16",
    torch.int32: "int32", torch.int64: "int64", torch.float16: "fp16", torch.bfloat16: "bf16",
    torch.float32: "fp32", torch.float64: "fp64", torch.complex64: "complex64",
    torch.complex128: "complex128",
}  # fmt: skip


class Type:
    """A tensor as code spells it."""

    def __init__(self, dtype: str, shape: Iterable[int], nonzeros: int = 0) -> None:
        self.dtype, self.shape, self.nonzeros = dtype, tuple(shape), nonzeros
        self.size = math.prod(self.shape)

    def __repr__(self) -> str:
        return type_text(self.dtype, self.shape)


def dtype_name(tensor: torch.Tensor) -> str:
    return DTYPES.get(tensor.dtype) or f"uint{8 * min(8, tensor.element_size())}"


def size_of(*tensors: Type) -> int:
    return sum(tensor.size * ITEM_BYTES[tensor.dtype] for tensor in tensors)


def types_in(values: Iterable[Any]) -> list[Type]:
    found: list[Type] = []
    for value in values:
        if isinstance(value, Type):
            found.append(value)
        elif isinstance(value, tuple):
            found += types_in(value)
    return found


def listed(values: Iterable[Any]) -> str:
    return ", ".join(map(repr, values))


@cache
def overhead(**counts: int) -> Call:
    """Work of the host that starts no kernel."""
    given = ", ".join(f"{name}={count}" for name, count in counts.items() if count)
    call = Call("overhead", f"aten.overhead({given})", size=0)
    COUNTS[call] = counts
    return call


COUNTS: dict[Call, dict[str, int]] = {}


def sum_overheads(calls: tuple[Call, ...]) -> tuple[Call, ...]:
    total: Counter[str] = Counter()
    for call in calls:
        total.update(COUNTS.get(call, {}))
    others = [call for call in calls if call not in COUNTS]
    return (overhead(**dict(sorted(total.items()))), *others) if total else calls


class Operation:
    """One call of the dispatcher, with types in place of its tensors."""

    def __init__(
        self, function: Any, given: dict[str, Any], results: list[Type], defaults: dict[str, Any]
    ) -> None:
        self.function, self.given, self.results, self.defaults = function, given, results, defaults
        self.full_name: str = function._schema.name.partition("::")[2]
        self.in_place = self.full_name.endswith("_") and not self.full_name.endswith("__")
        self.name = self.full_name[:-1] if self.in_place else self.full_name
        self.operands = types_in(value for name, value in given.items() if name != "out")

    def calls(self) -> list[Call]:
        """The type of the last one's result is checked against the real one."""
        *helpers, last = self.code().split("; ")
        # cuSOLVER is asked for the size of a workspace, which is then taken, and for a status.
        setting_up = [overhead(views=20)] * ("torch.linalg." in last or "cholesky" in self.name)
        checked = self.results and not last.startswith("?")
        result = repr(self.results[0]) if checked else ""
        return (
            setting_up
            + [call_of(self.name, code) for code in helpers]
            + [call_of(self.name, last.lstrip("?"), result)]
        )

    def scratch(self) -> int:
        """cuDNN copies a convolution's image and result into its own layout."""
        images = [*self.operands[:2], *self.results[:1]] if "convolution" in self.name else []
        return size_of(*images)

    def code(self) -> str:
        name, tags = self.name, self.function.tags
        if any(operand.nonzeros for operand in self.operands):
            return self.sparse()
        if name in RULES:
            return RULES[name](self)
        if name in CODE:
            return self.filled(CODE[name])
        if name.startswith(("_foreach_", "_fused_ada", "_fused_sgd")):
            return self.for_each()
        if name in FILLS:
            return self.elementwise([])
        if torch.Tag.pointwise in tags or name.startswith(LOOPS) or name.endswith("_copy"):
            return self.pointwise()
        if name in REDUCTIONS and self.results:
            return f"aten.reduction('{name}', {listed(self.operands)}, result={self.results[0]})"
        given = [value for key, value in self.given.items() if key not in ("out", "dtype")]
        return f"torch.{name.replace('linalg_', 'linalg.')}({listed(given)})"

    def filled(self, pattern: str) -> str:
        first = self.operands[0] if self.operands else self.results[0]
        names = {key: repr(value) for key, value in (self.defaults | self.given).items()}
        names |= dict(zip(("out", "out1"), map(repr, self.results)))
        names |= {"name": self.name, "scalar": repr(Type(first.dtype, ()))}
        if first.shape:
            dim = self.given.get("dim")
            names["row"] = str(first.shape[dim % len(first.shape) if isinstance(dim, int) else -1])
            names["channel"] = str(first.size // max(1, first.shape[min(1, len(first.shape) - 1)]))
        names.setdefault("row", "1")
        if "kernel_size" in self.given:
            names["window"] = str(math.prod(self.given["kernel_size"]))
        if "B" in self.given:
            names["sides"] = names["B"] + ".mT" * (self.given.get("left") is False)
        if "offsets" in self.given:
            names["bags"] = repr(Type(first.dtype, (self.given["indices"].size, first.shape[-1])))
        return pattern.format_map(names)

    def elementwise(self, operands: list[Type]) -> str:
        like = next((cost for part, cost in COSTS.items() if part in self.name), "add")
        if self.name == "pow" and self.given.get("exponent") in (2, 3, -1, -2, 0.5, -0.5, 1):
            like = "add"
        parts = [repr(self.name), *map(repr, operands)]
        if not operands or repr(operands[0]) != repr(self.results[0]):
            parts.append(f"result={self.results[0]}")
        if like != "add":
            parts.append(f"like='{like}'")
        return f"aten.elementwise({', '.join(parts)})"

    def pointwise(self) -> str:
        operands, result = self.operands, self.results[0]
        alike = all(operand.dtype == operands[0].dtype for operand in operands)
        if self.name in OPERATORS and alike and operands[0].dtype.startswith(("fp", "bf")):
            left, right = self.given["self"], self.given["other"]
            if isinstance(left, Type) and not isinstance(right, complex):
                return f"{left} {OPERATORS[self.name]} {right if isinstance(right, Type) else 2}"
        if self.name in SAME_NAME and repr(operands[0]) == repr(result):
            return f"torch.{self.name}({result})"
        return self.elementwise(operands[1:] if self.name == "copy" else operands)

    def for_each(self) -> str:
        lists = [types_in(value) for value in self.given.values() if isinstance(value, tuple)]
        joined = [Type(each[0].dtype, [sum(t.size for t in each)]) for each in lists if each]
        name = self.full_name.removeprefix("_foreach").lstrip("_")
        return f"?aten.foreach('{name}', {listed(joined)}, tensors={len(lists[0])})"

    def sparse(self) -> str:
        """The table has the product with a dense matrix. The rest are passes over the values."""
        matrix = next(operand for operand in self.operands if operand.nonzeros)
        dense, result = self.operands[-1], self.results[0]
        index = Type("int64", [matrix.nonzeros])
        if self.name.endswith(("mm", "mv")) and not dense.nonzeros:
            return f"?csr({matrix}, {matrix.nonzeros}) @ {dense}"
        values = Type(result.dtype, [result.nonzeros or result.size])
        return f"?unknown('sparse {self.name}', {index}, result={values})"


def nonzero(mask: Type, count: int) -> str:
    """The host waits for the count, to know how much memory the positions need."""
    positions = Type("int64", (count, max(1, len(mask.shape))))
    return (
        f"aten.reduction('count', {mask}, result=int64[()], helpers=1); {WAIT}; "
        f"aten.elementwise('nonzero', {mask}, result={positions}, helpers=2)"
    )


def indexing(call: Operation, moved: Type) -> tuple[str, list[Type], int]:
    """What masks cost first, the arrays of positions, and how many neighbours move together."""
    table, indices = call.given["self"], call.given["indices"]
    masks = [index for index in types_in(indices) if index.dtype in ("bool", "uint8")]
    covered = len(indices) + sum(len(mask.shape) - 1 for mask in masks)
    run = max(1, math.prod(table.shape[covered:]))
    count = max(1, moved.size // run)
    positions = [Type("int64", [count]) if index in masks else index for index in types_in(indices)]
    return "".join(nonzero(mask, count) + "; " for mask in masks), positions, run


def index(call: Operation) -> str:
    before, positions, run = indexing(call, call.results[0])
    table, result = call.given["self"], call.results[0]
    return f"{before}aten.gathered({table}, {listed(positions)}, result={result}, run={run})"


def index_put(call: Operation) -> str:
    table, values = call.given["self"], call.given["values"]
    given = types_in(call.given["indices"])
    copy = "" if call.in_place else f"{table}.clone(); "
    if not isinstance(values, Type) and given[0].dtype == "bool":
        return f"{copy}aten.elementwise('masked_fill', {table}, {given[0]})"
    before, positions, run = indexing(call, values if isinstance(values, Type) else given[0])
    if call.given.get("accumulate"):  # sorted first, so that the sums come out the same every time
        before += f"aten.elementwise('positions', {positions[0]}, helpers=8); "
        before += f"torch.sort({Type('int64', [positions[0].size])}); "
    values = values if isinstance(values, Type) else 1
    return f"{copy}{before}aten.scattered({table}, {values}, {listed(positions)}, run={run})"


def run_along(call: Operation) -> int:
    """index_select and its kin move whole rows; gather and scatter move single elements."""
    table, dim = call.given["self"], call.given.get("dim", 0)
    whole_rows = call.name.startswith("index_") and table.shape
    return max(1, math.prod(table.shape[dim % len(table.shape) + 1 :])) if whole_rows else 1


def gather(call: Operation) -> str:
    return call.filled(f"aten.gathered({{self}}, {{index}}, result={{out}}, run={run_along(call)})")


def scatter(call: Operation) -> str:
    values = call.operands[2] if len(call.operands) > 2 else 1
    copy = "" if call.in_place else "{self}.clone(); "
    return call.filled(
        f"{copy}aten.scattered({{self}}, {values}, {{index}}, run={run_along(call)})"
    )


def embedding_backward(call: Operation) -> str:
    """Beyond 3,072 indices it sorts them, and sums runs of equal ones in a dozen small kernels."""
    indices, result = call.given["indices"], call.results[0]
    many = indices.size > 3072
    sort = f"torch.sort({Type('int64', [indices.size])}); " if many else ""
    rest = f"{call.operands[0]}, {indices}, run={result.shape[-1]}, helpers={12 * many}"
    return f"{ZEROS.format(out=result)}; {sort}aten.scattered({result}, {rest})"


def join(call: Operation) -> str:
    pieces = [piece for piece in call.operands if piece.size]
    if 0 < len(pieces) <= 4:
        return f"torch.{call.name}([{listed(pieces)}], {call.given.get('dim', 0)})"
    return f"aten.foreach('{call.name}_', {call.results[0]}, tensors={len(pieces)})"


def convolution(call: Operation) -> str:
    given = call.given
    axes = len(given["weight"].shape) - 2
    usual = {"stride": 1, "padding": 0, "dilation": 1, "output_padding": 0}
    parts = [repr(given[name]) for name in ("input", "weight", "bias") if given[name]]
    for name, default in usual.items():
        if set(given[name]) - {default}:
            parts.append(f"{name}={given[name][0] if len(set(given[name])) == 1 else given[name]}")
    parts += [f"groups={given['groups']}"] * (given["groups"] != 1)
    return f"F.conv{'_transpose' * given['transposed']}{axes}d({', '.join(parts)})"


def encoder(call: Operation) -> str:
    """What nn.MultiheadAttention and nn.TransformerEncoderLayer run when nothing is trained."""
    x, given = call.operands[0], call.given
    heads = given.get("num_heads") or given["num_head"]
    split = Type(x.dtype, (x.shape[0], heads, x.shape[1], x.shape[2] // heads))
    code = (
        f"F.linear({x}, {given['qkv_weight']}); aten.elementwise('split', {x}, {x}, {x}); "
        f"F.scaled_dot_product_attention({split}, {split}, {split}); "
        f"F.linear({x}, {given['proj_weight']})"
    )
    if "ffn_weight_1" not in given:
        return code
    wide = Type(x.dtype, (*x.shape[:2], given["ffn_weight_1"].shape[0]))
    settle = f"{x} + {x}; F.layer_norm({x}, {x.shape[2]})"
    return (
        f"{code}; {settle}; F.linear({x}, {given['ffn_weight_1']}); "
        f"F.linear({wide}, {given['ffn_weight_2']}); {settle}"
    )


def masked_select(call: Operation) -> str:
    positions = Type("int64", [call.results[0].size])
    gathered = call.filled(f"aten.gathered({{self}}, {positions}, result={{out}})")
    return f"{nonzero(call.given['mask'], positions.size)}; {gathered}"


RULES: dict[str, Callable[[Operation], str]] = by_name({
    "index _unsafe_index": index,
    "index_put _index_put_impl _unsafe_index_put": index_put,
    "gather index_select take": gather,
    "scatter scatter_add scatter_reduce index_add index_copy index_fill index_reduce put": scatter,
    "embedding_dense_backward _embedding_bag_backward _embedding_bag_dense_backward":
        embedding_backward,
    "nonzero": lambda call: nonzero(call.given["self"], call.results[0].shape[0]),
    "masked_select": masked_select,
    "cat stack": join,
    "convolution _convolution": convolution,
    "_native_multi_head_attention _transformer_encoder_layer_fwd": encoder,
})  # fmt: skip
