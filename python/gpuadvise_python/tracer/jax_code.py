"""From a jaxpr to the lines of one stage, with its loops and branches as `for` loops."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any

from jax.extend.core import Literal

from .calls import Call, type_text
from .jax_primitives import (
    ELEMENTWISE,
    OPERATORS,
    UNCHANGED,
    VIEWS,
    Primitive,
    dtype_of,
    shape_of,
    slots,
    type_of,
)
from .jax_trips import Path, inlined, opened, scan_counts

LONGEST_NESTED = 70  # characters of an expression that is written inside another
ASSUMED_TRIPS = 10
MOST_UNROLLED = 8
COUNTER = "int32[()]"


class Value:
    """A result: a variable, or an expression that waits for its only use, or just a type."""

    def __init__(self, type_: str, call: Call | None = None, indent: str = "") -> None:
        self.type, self.call, self.indent = type_, call, indent
        self.name = ""
        self.constant = False  # one number, perhaps broadcast, which takes no memory
        self.length = len(type_)
        self.is_view = call is None  # it is no kernel's result


class Code:
    def __init__(self, jaxpr: Any) -> None:
        self.calls: list[Call] = []
        self.heads: dict[Path, list[Call]] = {}  # of the loops whose trips only a run can tell
        self.indent = ""
        self.names, self.keys = itertools.count(1), itertools.count(1)
        inputs = [Value(type_of(variable.aval)) for variable in opened(jaxpr).invars]
        for value in self.walk(jaxpr, inputs, ()):
            self.stored(value)

    def set_trips(self, path: Path, trips: float) -> None:
        for head in self.heads.get(path, ()):
            head.template = f"for _ in range({float(f'{trips:.4g}'):.10g}):"

    # Lines

    def emit(self, name: str, template: str, operands: Sequence[Value], result: str) -> Value:
        """The line of a result has no variable until something needs one."""
        used = [(at, value) for at, value in enumerate(operands) if f"{{{at}}}" in template]
        template = template.format(*self.renumbered(len(operands), [at for at, _ in used]))
        names: list[str | int | None] = []
        length = len(template)
        for at, (_, value) in enumerate(used):
            twice = template.count(f"{{{at}}}") > 1 or sum(v is value for _, v in used) > 1
            if value.call and (
                twice or value.length > LONGEST_NESTED or value.indent != self.indent
            ):
                self.named(value)
            if value.call and not value.name:
                value.call.lead, value.call.key = "", next(self.keys)
            names.append(value.name or (value.call.key if value.call else None))
            length += len(value.name) or value.length
        types = [value.type for _, value in used]
        call = Call(name, template, types, result, names=names, lead=self.indent)
        self.calls.append(call)
        made = Value(result, call, self.indent)
        made.length = length
        return made

    @staticmethod
    def renumbered(count: int, used: list[int]) -> list[str]:
        return [f"{{{used.index(at)}}}" if at in used else "" for at in range(count)]

    def named(self, value: Value) -> Value:
        if not value.name and not value.constant:
            if value.call is None:
                value.call = self.emit("input", "{0}", [Value(value.type)], value.type).call
                value.indent = self.indent
            assert value.call
            value.name = f"v{next(self.names)}"
            value.call.lead = f"{value.indent}{value.name} = "
        return value

    def stored(self, value: Value) -> Value:
        """XLA gives every result, and every value that a loop carries, memory of its own."""
        if value.constant:
            return self.emit(
                "fill", f"lax.elementwise('fill', result={value.type})", [], value.type
            )
        if value.is_view:
            return self.emit(
                "copy", "lax.elementwise('copy', {0}, like='copy')", [value], value.type
            )
        return value

    def assign(self, variable: Value, value: Value) -> None:
        if value is not variable:
            line = self.emit("carry", "{0}", [self.stored(value)], variable.type).call
            assert line
            line.lead = f"{self.indent}{variable.name} = "

    def variable(self, value: Value) -> Value:
        """A new name, for a loop to change."""
        return self.named(self.emit("carry", "{0}", [self.stored(value)], value.type))

    def enter(self, trips: float, path: Path | None = None) -> None:
        head = Call("for", f"for _ in range({trips:.10g}):", lead=self.indent, checked=False)
        self.calls.append(head)
        self.indent += "    "
        if path is not None:
            self.heads.setdefault(path, []).append(head)

    def leave(self) -> None:
        if self.calls[-1].name == "for":
            self.calls.append(Call("pass", "pass", lead=self.indent, checked=False))
        self.indent = self.indent[:-4]

    # Equations

    def walk(self, closed: Any, inputs: Sequence[Value], path: Path) -> list[Value]:
        jaxpr = opened(closed)
        uses = Counter(v for v in jaxpr.outvars if not isinstance(v, Literal))
        needed = []
        for index, equation in reversed(list(enumerate(jaxpr.eqns))):
            if equation.effects or any(variable in uses for variable in equation.outvars):
                needed.append((index, equation))
                uses.update(v for v in equation.invars if not isinstance(v, Literal))
        values: dict[Any, Value] = {}

        def bind(variables: Sequence[Any], given: Sequence[Value]) -> None:
            for variable, value in zip(variables, given):
                values[variable] = self.named(value) if uses[variable] > 1 else value

        def read(variable: Any) -> Value:
            if not isinstance(variable, Literal):
                return values.get(variable) or Value(type_of(variable.aval))
            value = Value(type_of(variable.aval))
            value.constant = not shape_of(variable.aval)
            return value

        bind(jaxpr.invars, inputs)
        for index, equation in reversed(needed):
            operands = [read(variable) for variable in equation.invars]
            bind(equation.outvars, self.equation(equation, operands, (*path, index)))
        return [read(variable) for variable in jaxpr.outvars]

    def equation(self, equation: Any, operands: list[Value], path: Path) -> list[Value]:
        name, params = equation.primitive.name, equation.params
        if name in ("jit", "pjit") and params["name"][:1] == "_" and params["name"] in ELEMENTWISE:
            return self.primitive(Primitive(params["name"], equation), operands[:1])
        inner = inlined(equation, operands)
        if inner is not None:
            return self.walk(*inner, path)
        if name == "platform_index":
            return [Value(COUNTER)]
        if name == "scan":
            return self.scan(equation, operands, path)
        if name == "while":
            return self.while_loop(params, operands, path)
        if name == "cond":
            return self.branches(equation, operands, path)
        if name in UNCHANGED:
            return operands
        return self.primitive(Primitive(name, equation), operands)

    def primitive(self, call: Primitive, operands: list[Value]) -> list[Value]:
        results = [Value(type_of(aval)) for aval in call.outputs]
        rearranges = call.name in VIEWS or call.name == "convert_element_type"
        if rearranges and operands[0].type == call.result and call.name != "rev":
            return operands
        if (
            (rearranges or call.name in ELEMENTWISE)
            and operands
            and all(v.constant for v in operands)
        ):
            results[0].constant = True  # the compiler folds it
            return results
        if call.name in ("split", "unstack"):
            whole = self.named(operands[0])
            template = "lax.dynamic_slice({{0}}, [], {}).reshape({})"
            return [
                self.emit(call.name, template.format(sizes, shape_of(aval)), [whole], type_of(aval))
                for aval in call.outputs
                for sizes in [piece_of(call, aval)]
            ]
        template = call.template([at for at, value in enumerate(operands) if not value.constant])
        if template:
            operator = "" if template.startswith(("lax", "jnp")) else OPERATORS.get(call.name)
            results[0] = self.emit(operator or call.name, template, operands, call.result)
            results[0].is_view = call.name in VIEWS
            return results
        stated = f", result={call.result}" * bool(call.result)
        given = ", ".join(filter(None, [repr(call.name), slots(range(len(operands)))]))
        self.emit(call.name, call.routine() or f"unknown({given}{stated})", operands, "")
        for result in results:
            result.is_view = False
        return results

    # Loops and branches

    def scan(self, equation: Any, operands: list[Value], path: Path) -> list[Value]:
        params = equation.params
        fixed, changing = scan_counts(equation)
        body, length = params["jaxpr"], params["length"]
        for operand in operands:
            self.named(operand)
        carried = [self.variable(value) for value in operands[fixed : fixed + changing]]
        stacks = [
            self.named(self.emit("zeros", f"lax.elementwise('zeros', result={text})", [], text))
            for text in (type_of(variable.aval) for variable in equation.outvars[changing:])
        ]
        # The counter of a fori_loop is the loop's own.
        given = next((value for value in carried if value.type == COUNTER), None)
        counter = given or self.variable(Value(COUNTER))
        together = min(max(1, int(params["unroll"]) or length), MOST_UNROLLED, max(1, length))
        self.enter(length / together)
        state = carried
        for _ in range(together):
            items = [
                self.item(stack, counter, variable.aval)
                for stack, variable in zip(
                    operands[fixed + changing :], opened(body).invars[fixed + changing :]
                )
            ]
            results = self.walk(body, [*operands[:fixed], *state, *items], path)
            for value in results:
                if results.count(value) > 1:
                    self.named(value)
            state = results[:changing]
            for stack, value, variable in zip(
                stacks, results[changing:], equation.outvars[changing:]
            ):
                row = (1, *shape_of(variable.aval)[1:])
                template = f"lax.dynamic_update_slice({{0}}, {{1}}.reshape({row}), [{{2}}])"
                self.assign(stack, self.emit("scan", template, [stack, value, counter], stack.type))
        for variable, value in zip(carried, state):
            self.assign(variable, value)
        if given is None:
            self.assign(counter, self.emit("+", "{0} + 1", [counter], counter.type))
        self.leave()
        return carried + stacks

    def item(self, stack: Value, counter: Value, aval: Any) -> Value:
        shape = shape_of(aval)
        template = f"lax.dynamic_slice({{0}}, [{{1}}], {(1, *shape)}).reshape({shape})"
        return self.emit("scan", template, [stack, counter], type_text(dtype_of(aval), shape))

    def while_loop(self, params: dict[str, Any], operands: list[Value], path: Path) -> list[Value]:
        tested, fixed = params["cond_nconsts"], params["cond_nconsts"] + params["body_nconsts"]
        for operand in operands:
            self.named(operand)
        carried = [self.variable(value) for value in operands[fixed:]]
        self.enter(ASSUMED_TRIPS, path)
        results = self.walk(params["body_jaxpr"], [*operands[tested:fixed], *carried], path)
        for value in results:
            if results.count(value) > 1:
                self.named(value)
        for variable, value in zip(carried, results):
            self.assign(variable, value)
        (test,) = self.walk(params["cond_jaxpr"], [*operands[:tested], *carried], (*path, -1))
        if test.type != "bool[()]":  # under vmap it runs until the last item is done
            test = self.emit("any", "{0}.any()", [test], "bool[()]")
        self.emit("while", "bool({0})", [test], "")
        self.leave()
        return carried

    def branches(self, equation: Any, operands: list[Value], path: Path) -> list[Value]:
        for operand in operands:
            self.named(operand)
        self.emit("cond", "lax.elementwise('branch', {0})", operands, "")
        branches = equation.params["branches"]
        for number, branch in enumerate(branches):
            self.enter(1 / len(branches), (*path, number))
            for value in self.walk(branch, operands[1:], (*path, number)):
                self.stored(value)
            self.leave()
        results = [Value(type_of(variable.aval)) for variable in equation.outvars]
        for result in results:
            result.is_view = False
        return results


def piece_of(call: Primitive, aval: Any) -> tuple[int, ...]:
    shape, axis = shape_of(aval), call.params["axis"]
    return shape if call.name == "split" else (*shape[:axis], 1, *shape[axis:])
