"""The code of one primitive of a jaxpr, as a template over its operands."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

from .calls import ITEM_BYTES, type_text
from .frameworks import by_name, words

OPERATORS = by_name({
    "add add_any": "+", "sub": "-", "mul": "*", "div": "/", "eq": "==", "ne": "!=", "lt": "<",
    "le": "<=", "gt": ">", "ge": ">=",
})  # fmt: skip
FUNCTIONS = {
    name: name for name in words("exp log sqrt sin cos tanh abs log1p expm1 square sign floor ceil")
}
FUNCTIONS |= {"max": "maximum", "min": "minimum", "neg": "negative"}
FLOATING = words("fp16 bf16 fp32 fp64")
WHOLE = words("add sub mul eq ne lt le gt ge max min select_n")  # as for floating-point numbers
# The class of each further elementwise primitive's cost. Some are functions that are not entered.
ELEMENTWISE = by_name({
    "add add_any sub mul neg eq ne lt le gt ge eq_to lt_to le_to max min and or xor not abs sign "
    "floor ceil round clamp select_n is_finite nextafter integer_pow square shift_left "
    "shift_right_logical shift_right_arithmetic population_count clz real imag conj complex "
    "reduce_precision": "add",
    "convert_element_type bitcast_convert_type iota pad tile random_wrap random_unwrap "
    "random_seed empty empty2 concatenate stack": "copy",
    "div rem": "divide",
    "sqrt rsqrt cbrt": "sqrt",
    "exp exp2 expm1 logistic": "exp",
    "log log1p sin cos": "log",
    "tan tanh sinh cosh asin acos atan atan2 asinh acosh atanh": "tanh",
    "erf erfc erf_inv lgamma digamma bessel_i0e bessel_i1e": "erf",
    "pow igamma igammac polygamma zeta regularized_incomplete_beta igamma_grad_a": "power",
    "random_bits random_split random_fold_in threefry2x32 _uniform _randint _bernoulli": "uniform",
    "random_gamma _normal _gumbel _exponential _truncated_normal _gamma": "normal",
})  # fmt: skip
UNCHANGED = words(
    """stop_gradient copy copy_p device_put sharding_constraint name random_clone pvary reshard
    optimization_barrier mesh_cast"""
)
# Library routines. Their results are in memory afterwards, so the code does not name them.
ROUTINES = by_name({
    "cholesky": "jnp.linalg.cholesky({0})",
    "lu": "jnp.linalg.det({0})",
    "geqrf qr geqp3": "jnp.linalg.qr({0})",
    "householder_product": "{0} @ {0}.mT",
    "eigh": "jnp.linalg.eigh({0})",
    "eig": "jnp.linalg.eig({0})",
    "svd": "jnp.linalg.svd({0}, full_matrices=False)",
    "top_k approx_top_k": "jnp.argsort({0})",
    "tridiagonal_solve": "lax.elementwise('tridiagonal_solve', {0}, {1}, {2}, {3}, each=20, "
    "helpers=4)",
    "lu_pivots_to_permutation": "lax.reduction('pivots', {0})",
    "pure_callback io_callback debug_callback debug_print": "bool(bool[()])",
})  # fmt: skip


def dtype_of(aval: Any) -> str:
    """A key of jax.random is two words of 32 bits."""
    name = str(getattr(aval, "dtype", "bool"))
    name = name.replace("bfloat", "bf").replace("float", "fp")
    return name if name in ITEM_BYTES else "uint64" if name.startswith("key") else "uint8"


def shape_of(aval: Any) -> tuple[int, ...]:
    return tuple(getattr(aval, "shape", ()))


def type_of(aval: Any) -> str:
    return type_text(dtype_of(aval), shape_of(aval))


def slots(positions: Iterable[int]) -> str:
    return ", ".join(f"{{{position}}}" for position in positions)


def whole(numbers: Any) -> tuple[int, ...]:
    return tuple(map(int, numbers))


class Primitive:
    """One equation. `template` gives its code, which has its first result as its value."""

    def __init__(self, name: str, equation: Any) -> None:
        self.name, self.params = name, equation.params
        self.inputs = [variable.aval for variable in equation.invars]
        self.outputs = [variable.aval for variable in equation.outvars]
        self.result = type_of(self.outputs[0]) if self.outputs else ""
        self.shape = shape_of(self.outputs[0]) if self.outputs else ()
        self.varying: list[int] = []

    def template(self, varying: list[int]) -> str:
        """Empty for a primitive that is not known. The other operands are constants."""
        self.varying = varying
        dtypes = {dtype_of(aval) for aval in self.inputs[self.name == "select_n" :]}
        plain = len(dtypes) == 1 and bool(varying)
        plain = plain and (dtypes <= FLOATING or (dtypes == {"int32"} and self.name in WHOLE))
        if plain and any(shape_of(self.inputs[at]) == self.shape for at in varying):
            given = [f"{{{at}}}" if at in varying else "2" for at in range(len(self.inputs))]
            if self.name in OPERATORS:
                return f"{given[0]} {OPERATORS[self.name]} {given[1]}"
            if self.name in FUNCTIONS:
                return f"jnp.{FUNCTIONS[self.name]}({', '.join(given)})"
            if self.name == "select_n" and dtype_of(self.inputs[0]) == "bool" and len(varying) > 1:
                return f"jnp.where({{0}}, {given[2]}, {given[1]})"
        if self.name in RULES:
            return RULES[self.name](self)
        if self.name in ELEMENTWISE:
            return self.general("elementwise", ELEMENTWISE[self.name])
        if self.name.startswith(("reduce", "argm")):
            return self.general("reduction")
        return ""

    def routine(self) -> str:
        if self.name == "sort":
            function = "argsort" if len(self.inputs) > 1 else "sort"
            return f"jnp.{function}({{0}}, {self.params['dimension']})"
        if self.name == "triangular_solve":
            right = "{1}" if self.params["left_side"] else "{1}.mT"
            return f"jax.scipy.linalg.solve_triangular({{0}}, {right})"
        if self.name == "fft":
            kind = self.params["fft_type"].name.lower()
            axes = tuple(range(-len(self.params["fft_lengths"]), 0))
            return f"jnp.fft.{kind}n({{0}}, axes={axes})"
        if self.name.startswith("cum"):
            return f"jnp.cumsum({{0}}, {self.params['axis']})"
        return str(ROUTINES.get(self.name, ""))

    def general(self, kind: str, like: str = "add", each: int = 1) -> str:
        parts = [repr(self.name.lstrip("_")), slots(self.varying)]
        if not self.varying or type_of(self.inputs[self.varying[0]]) != self.result:
            parts.append(f"result={self.result}")
        parts += [f"like='{like}'"] * (like != "add") + [f"each={each}"] * (each != 1)
        return f"lax.{kind}({', '.join(filter(None, parts))})"


def reshape(call: Primitive) -> str:
    return f"{{0}}.reshape({call.shape})"


def broadcast(call: Primitive) -> str:
    before = shape_of(call.inputs[0])
    kept = dict(zip(call.params["broadcast_dimensions"], before))
    spread = tuple(kept.get(axis, 1) for axis in range(len(call.shape)))
    if spread == call.shape:
        return reshape(call)
    aligned = spread[len(spread) - len(before) :] == before
    return f"jnp.broadcast_to({'{0}' if aligned else f'{{0}}.reshape({spread})'}, {call.shape})"


def part(call: Primitive) -> str:
    params = call.params
    steps = params["strides"] or [1] * len(call.shape)
    bounds = zip(params["start_indices"], params["limit_indices"], steps, shape_of(call.inputs[0]))
    parts = [
        f"{start or ''}:{stop if stop != size else ''}{f':{step}' * (step != 1)}"
        for start, stop, step, size in bounds
    ]
    return f"{{0}}[{', '.join(parts) or '...'}]"


def reduction(call: Primitive) -> str:
    if dtype_of(call.inputs[0]) not in FLOATING or not call.params["axes"]:
        return call.general("reduction")
    return f"{{0}}.{call.name.removeprefix('reduce_')}({whole(call.params['axes'])})"


def window(call: Primitive) -> str:
    return call.general("elementwise", each=math.prod(call.params["window_dimensions"]))


def product(call: Primitive) -> str:
    numbers = tuple(tuple(map(whole, pair)) for pair in call.params["dimension_numbers"])
    wider = dtype_of(call.inputs[0]) != dtype_of(call.outputs[0])
    dtype = f", dtype='{dtype_of(call.outputs[0])}'" * wider
    return f"lax.dot_general({{0}}, {{1}}, {numbers}{dtype})"


def convolution(call: Primitive) -> str:
    params = call.params
    counts = {
        "channels": call.shape[params["dimension_numbers"].out_spec[1]],
        "groups": params["feature_group_count"] * params["batch_group_count"],
        "lhs_dilation": math.prod(params["lhs_dilation"]),
    }
    given = [f"{key}={count}" for key, count in counts.items() if count != 1 or key == "channels"]
    return f"lax.convolution({{0}}, {{1}}, result={call.result}, {', '.join(given)})"


def lookups(indices: Any) -> int:
    return max(1, math.prod(shape_of(indices)[:-1]))


def gather(call: Primitive) -> str:
    run = max(1, math.prod(call.shape) // lookups(call.inputs[1]))
    return f"lax.gathered({{0}}, {{1}}, result={call.result}, run={run})"


def scatter(call: Primitive) -> str:
    run = max(1, math.prod(shape_of(call.inputs[2])) // lookups(call.inputs[1]))
    return f"lax.scattered({{0}}, {{2}}, {{1}}, run={run})"


def starts(call: Primitive, first: int) -> str:
    return f"[{slots(at for at in call.varying if at >= first)}]"


VIEWS: dict[str, Callable[[Primitive], str]] = by_name({
    # XLA lays an array out as its readers want it, so a transpose moves nothing.
    "reshape squeeze expand_dims transpose": reshape,
    "broadcast_in_dim": broadcast,
    "slice": part,
    "rev": lambda call: f"jnp.flip({{0}}, {whole(call.params['dimensions'])})",
})  # fmt: skip
RULES: dict[str, Callable[[Primitive], str]] = VIEWS | by_name({
    "reduce_sum reduce_max reduce_min reduce_prod": reduction,
    "reduce_window reduce_window_sum reduce_window_max reduce_window_min select_and_scatter_add "
    "select_and_gather_add": window,
    "dot_general": product,
    "conv_general_dilated": convolution,
    "gather": gather,
    "scatter scatter-add scatter-mul scatter-min scatter-max scatter-sub scatter_add scatter_mul "
    "scatter_min scatter_max scatter_sub": scatter,
    "dynamic_slice": lambda call: f"lax.dynamic_slice({{0}}, {starts(call, 1)}, {call.shape})",
    "dynamic_update_slice":
        lambda call: f"lax.dynamic_update_slice({{0}}, {{1}}, {starts(call, 2)})",
})  # fmt: skip
