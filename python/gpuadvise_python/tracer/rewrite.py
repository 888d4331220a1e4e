"""Puts taps into the syntax tree of one of the user's modules.

    r = b - a @ x

becomes, with a constant of the code object for each capital name,

    if REGION.on:
        r = MINUS.binary(b, TIMES.binary(a, x))
    else:
        r = b - a @ x

So code outside the traced part runs as it was written, and no name is added to any scope.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable
from typing import Any

from .expressions import COMPREHENSIONS, Constants, Expressions, name_of, placed
from .places import NOWHERE, Line, Loop, Module, Span
from .recorder import Recorder
from .regions import Region

SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return, ast.Assert)
# These read a function's bytecode or source, so they must get it as it was written.
COMPILERS = ("jit", "vectorize", "stencil", "cfunc", "script", "compile", "overload", "kernel")
DESCRIPTORS = ("staticmethod", "classmethod", "property", "cached_property")


def span_of(first: Any, last: Any = None) -> Span:
    last = last or first
    return (first.lineno, first.col_offset), (last.end_lineno, last.end_col_offset)


def counter_of(items: ast.expr) -> str:
    """`steps` for range(steps)."""
    if isinstance(items, ast.Call) and name_of(items) == "range" and len(items.args) == 1:
        return name_of(items.args[0]) if not isinstance(items.args[0], ast.Call) else ""
    return ""


class Statements(ast.NodeTransformer):
    """Taps a module, and tells its `Module` where the lines, loops and functions are."""

    def __init__(self, recorder: Recorder, module: Module, constants: Constants) -> None:
        self.recorder, self.module, self.constants = recorder, module, constants
        self.text = module.text.split("\n")
        self.line = Line(module.path, 1, "")
        self.region = Region(recorder, self.line, None)

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, ast.stmt):
            return (
                self.comprehension(node)
                if isinstance(node, COMPREHENSIONS)
                else super().visit(node)
            )
        body = getattr(node, "body", None)
        last = max(node.lineno, body[0].lineno - 1) if body else node.end_lineno or node.lineno
        outer = self.line
        self.line = self.module.lines.get(node.lineno) or self.new_line(node, last)
        result = self.simple(node) if isinstance(node, SIMPLE) else super().visit(node)
        self.line = outer
        return result

    def new_line(self, node: ast.stmt, last: int) -> Line:
        if hasattr(node, "body"):
            head = getattr(node, "test", None) or getattr(node, "iter", None)
            last = getattr(head, "end_lineno", node.lineno)
        text = " ".join(line.strip() for line in self.text[node.lineno - 1 : last])
        target = getattr(node, "target", None) or getattr(node, "targets", [None])[0]
        line = Line(self.module.path, node.lineno, text, name_of(target))
        self.module.lines.update(dict.fromkeys(range(node.lineno, last + 1), line))
        return line

    def is_on(self, at: ast.AST) -> ast.expr:
        return self.constants.member(self.region, "on", at)

    def simple(self, node: ast.stmt) -> ast.stmt:
        self.generic_visit(node)
        taps = Expressions(self.constants, self.region, self.line)
        tapped = taps.visit(copy.deepcopy(node))
        return placed(ast.If(self.is_on(node), [tapped], [node]), node) if taps.sites else node

    def gated(self, node: ast.expr, how: Callable[..., ast.expr] = Expressions.visit) -> ast.expr:
        node = self.visit(node)
        taps = Expressions(self.constants, self.region, self.line)
        tapped = how(taps, copy.deepcopy(node))
        return placed(ast.IfExp(self.is_on(node), tapped, node), node) if taps.sites else node

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return [self.visit(statement) for statement in statements]

    def marker(self, method: str, at: ast.AST, *arguments: ast.expr) -> ast.expr:
        call = self.constants.call(self.region, method, at, *arguments)
        return placed(
            ast.BoolOp(ast.And(), [self.constants.member(self.region, "counts", at), call]), at
        )

    def open(self, loop: Loop) -> Region:
        outer, self.region = self.region, Region(self.recorder, self.line, loop)
        return outer

    def visit_If(self, node: ast.If) -> ast.stmt:
        node.test = self.gated(node.test, Expressions.tested)
        node.body, node.orelse = self.block(node.body), self.block(node.orelse)
        return node

    def visit_withitem(self, node: ast.withitem) -> ast.withitem:
        node.context_expr = self.gated(node.context_expr)
        return node

    def visit_For(self, node: ast.For | ast.While) -> ast.stmt:
        items = getattr(node, "iter", None)
        name, head = (counter_of(items), span_of(items)) if items else ("", NOWHERE)
        loop = Loop(self.line, name, span_of(node, node.body[-1]), head)
        self.module.loops.append(loop)
        if isinstance(node, ast.For):
            node.iter = self.gated(node.iter, Expressions.iterated)
        outer = self.open(loop)
        if isinstance(node, ast.While):
            node.test = self.gated(node.test, Expressions.tested)
        trip = placed(ast.Expr(self.marker("trip", node.body[0])), node.body[0])
        node.body = [trip, *self.block(node.body)]
        self.region = outer
        node.orelse = self.block(node.orelse)
        return node

    visit_While = visit_For

    def comprehension(self, node: Any) -> ast.expr:
        first, last = node.generators[0], node.generators[-1]
        name = counter_of(first.iter) if first is last else ""
        loop = Loop(self.line, name, span_of(node), span_of(first.iter))
        self.module.loops.append(loop)
        first.iter = self.gated(first.iter, Expressions.iterated)
        outer = self.open(loop)
        for generator in node.generators:
            if generator is not first:
                generator.iter = self.gated(generator.iter, Expressions.iterated)
            generator.ifs = [self.gated(test, Expressions.tested) for test in generator.ifs]
        last.ifs.insert(0, placed(ast.UnaryOp(ast.Not(), self.marker("trip", node)), node))
        for field in ("key", "value") if isinstance(node, ast.DictComp) else ("elt",):
            setattr(node, field, self.gated(getattr(node, field)))
        self.region = outer
        return node

    def function(self, node: Any, name: str, at: ast.AST) -> tuple[Region, ast.expr]:
        """Opens a function's region. Gives the one around it, and the tap for its head."""
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        calls = name.strip("<>_") + "_calls"
        loop = self.module.functions.setdefault(
            (name, first), Loop(self.line, calls, span_of(node))
        )
        loop.is_function = True
        outer = self.open(loop)
        names = [argument.arg for argument in node.args.posonlyargs + node.args.args]
        arguments = [placed(ast.Name(name, ast.Load()), at) for name in names]
        return outer, self.marker("enter", at, *arguments)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.stmt:
        if any(is_compiler(decorator) for decorator in node.decorator_list):
            return node
        outer, enter = self.function(node, node.name, node.body[0])
        documented = ast.get_docstring(node, clean=False) is not None
        node.body = self.block(node.body)
        node.body.insert(int(documented), placed(ast.Expr(enter), enter))
        self.region = outer
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        outer, enter = self.function(node, "<lambda>", node.body)
        body = self.gated(node.body, lambda taps, body: taps.tap("leave", body, taps.visit(body)))
        node.body = placed(ast.BoolOp(ast.Or(), [enter, body]), body)
        self.region = outer
        return node


def is_compiler(decorator: ast.expr) -> bool:
    names = [name_of(decorator), *map(name_of, getattr(decorator, "args", [])[:1])]
    return any(name.endswith(COMPILERS) for name in names)


def functions_of(tree: ast.AST, prefix: str = "") -> list[tuple[str, ast.FunctionDef]]:
    """Every `def`, with its dotted name."""
    found: list[tuple[str, ast.FunctionDef]] = []
    for node in ast.iter_child_nodes(tree):
        name = prefix + node.name if isinstance(node, (ast.FunctionDef, ast.ClassDef)) else ""
        if isinstance(node, ast.FunctionDef):
            found.append((name, node))
        if not isinstance(node, ast.expr):
            found += functions_of(node, name + "." if name else prefix)
    return found


def decorate(node: ast.FunctionDef, owner: object, method: str, constants: Constants) -> None:
    """Adds a decorator outside the others, but inside those that only a class understands."""
    decorators = node.decorator_list
    inside = sum(name_of(decorator) in DESCRIPTORS for decorator in decorators)
    decorators.insert(
        inside, constants.member(owner, method, decorators[0] if decorators else node)
    )
