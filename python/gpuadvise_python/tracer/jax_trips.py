"""Counts the trips of while loops, and the branches taken, by running a counting copy of a jaxpr.

The copy gives only the counts, so the program's own results come from its own computation.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import lax
from jax.extend.core import Literal

Path = tuple[int, ...]  # the positions of the equations around one, and for a branch its number
Counts = dict[Path, Any]  # how often each was reached, and how often its body ran
Item = TypeVar("Item")


def opened(jaxpr: Any) -> Any:
    return getattr(jaxpr, "jaxpr", jaxpr)


def scan_counts(equation: Any) -> tuple[int, int]:
    """How many operands of a scan are constants, and how many are carried."""
    body = opened(equation.params["jaxpr"])

    def unstacked(outer: Sequence[Any], inner: Sequence[Any]) -> int:
        return sum(a.aval.ndim == b.aval.ndim for a, b in zip(outer, inner))

    carried = unstacked(equation.outvars, body.outvars)
    return unstacked(equation.invars, body.invars) - carried, carried


def inlined(equation: Any, operands: Sequence[Item]) -> tuple[Any, list[Item]] | None:
    """The jaxpr that a call stands for, and its operands; None if it is no call."""
    name, params = equation.primitive.name, equation.params
    if name == "custom_linear_solve":
        lengths = params["const_lengths"]
        first = lengths.matvec + lengths.vecmat
        given = [*operands[first : first + lengths.solve], *operands[sum(lengths) :]]
        return params["jaxprs"].solve, given
    if platforms := params.get("branches_platforms"):  # one branch is chosen when compiling
        usual = platforms.index(None) if None in platforms else 0
        return params["branches"][usual], list(operands[1:])
    if name.startswith(("reduce", "scatter", "select_and", "scan")):
        return None
    for key in ("jaxpr", "call_jaxpr", "fun_jaxpr", "call"):
        if hasattr(opened(params.get(key)), "eqns"):
            return params[key], list(operands)
    return None


def uncounted(jaxpr: Any, path: Path = ()) -> list[Path]:
    """The while loops and branches of a jaxpr."""
    found: list[Path] = []
    for index, equation in enumerate(opened(jaxpr).eqns):
        name, params, here = equation.primitive.name, equation.params, (*path, index)
        if inner := inlined(equation, equation.invars):
            found += uncounted(inner[0], here)
        elif name == "while":
            found += [here, *uncounted(params["body_jaxpr"], here)]
        elif name == "cond":
            for number, branch in enumerate(params["branches"]):
                found += [(*here, number), *uncounted(branch, (*here, number))]
        elif name == "scan":
            found += uncounted(params["jaxpr"], here)
    return found


def add(counts: Counts, path: Path, reached: int, ran: int) -> Counts:
    return counts | {path: counts[path] + jnp.array([reached, ran], "uint32")}


def evaluate(closed: Any, path: Path, inputs: Sequence[Any], counts: Counts) -> tuple[Any, Counts]:
    jaxpr = opened(closed)
    values = dict(zip(jaxpr.constvars, getattr(closed, "consts", ())))
    values.update(zip(jaxpr.invars, inputs))

    def read(variable: Any) -> Any:
        return variable.val if isinstance(variable, Literal) else values[variable]

    for index, equation in enumerate(jaxpr.eqns):
        primitive, here = equation.primitive, (*path, index)
        operands = [read(variable) for variable in equation.invars]
        inner = inlined(equation, operands)
        if inner is not None:
            results, counts = evaluate(inner[0], here, inner[1], counts)
        elif primitive.name in FLOW:
            results, counts = FLOW[primitive.name](equation, here, operands, counts)
        elif not equation.outvars:  # such as printing, which must not happen twice
            continue
        elif equation.effects:
            raise NotImplementedError(f"{primitive.name} has side effects")
        else:
            results = primitive.bind(*operands, **equation.params)
            results = results if primitive.multiple_results else [results]
        values.update(zip(equation.outvars, results))
    return [read(variable) for variable in jaxpr.outvars], counts


def through_scan(equation: Any, path: Path, operands: list[Any], counts: Counts) -> Any:
    params = equation.params
    fixed, changing = scan_counts(equation)

    def step(state: Any, items: Any) -> Any:
        inputs = [*operands[:fixed], *state[0], *items]
        results, counts = evaluate(params["jaxpr"], path, inputs, state[1])
        return (results[:changing], counts), results[changing:]

    first = (operands[fixed : fixed + changing], counts)
    items = operands[fixed + changing :]
    (last, counts), stacks = lax.scan(step, first, items, params["length"], params["reverse"])
    return [*last, *stacks], counts


def through_while(equation: Any, path: Path, operands: list[Any], counts: Counts) -> Any:
    params = equation.params
    tested, fixed = params["cond_nconsts"], params["cond_nconsts"] + params["body_nconsts"]

    def test(values: Sequence[Any]) -> Any:
        inputs = [*operands[:tested], *values]
        return evaluate(params["cond_jaxpr"], (*path, -1), inputs, {})[0][0]

    def step(state: Any) -> Any:
        inputs = [*operands[tested:fixed], *state[0]]
        results, counts = evaluate(params["body_jaxpr"], path, inputs, add(state[1], path, 0, 1))
        going = test(state[0])
        if jnp.ndim(going):  # under vmap, the items that are done stay as they are
            axes = tuple(range(jnp.ndim(going)))
            results = [
                lax.select(lax.broadcast_in_dim(going, new.shape, axes), new, old)
                for new, old in zip(results, state[0])
            ]
        return results, counts

    first = (operands[fixed:], add(counts, path, 1, 0))
    return lax.while_loop(lambda state: jnp.any(test(state[0])), step, first)


def through_cond(equation: Any, path: Path, operands: list[Any], counts: Counts) -> Any:
    branches = equation.params["branches"]
    for number in range(len(branches)):
        counts = add(counts, (*path, number), 1, 0)

    def take(number: int) -> Any:
        here = (*path, number)
        return evaluate(branches[number], here, operands[1:], add(counts, here, 0, 1))

    return lax.switch(operands[0], [partial(take, number) for number in range(len(branches))])


FLOW = {"scan": through_scan, "while": through_while, "cond": through_cond}


def counter(jaxpr: Any, paths: list[Path]) -> Any:
    """A compiled function from the jaxpr's operands to the counts."""

    def count(*inputs: Any) -> Counts:
        return evaluate(jaxpr, (), inputs, {path: jnp.zeros(2, "uint32") for path in paths})[1]

    return jax.jit(count)
