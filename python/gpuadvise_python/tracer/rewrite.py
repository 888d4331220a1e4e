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
import operator
from collections.abc import Callable
from types import CodeType
from typing import Any, TypeVar

from .places import NOWHERE, Line, Loop, Module, Span
from .recorder import Recorder
from .sites import Region, Site

OPERATORS = {
    ast.Add: ("+", "add"), ast.Sub: ("-", "sub"), ast.Mult: ("*", "mul"),
    ast.Div: ("/", "truediv"), ast.FloorDiv: ("//", "floordiv"), ast.Mod: ("%", "mod"),
    ast.Pow: ("**", "pow"), ast.MatMult: ("@", "matmul"), ast.BitAnd: ("&", "and"),
    ast.BitOr: ("|", "or"), ast.BitXor: ("^", "xor"), ast.LShift: ("<<", "lshift"),
    ast.RShift: (">>", "rshift"), ast.Lt: ("<", "lt"), ast.LtE: ("<=", "le"),
    ast.Gt: (">", "gt"), ast.GtE: (">=", "ge"), ast.Eq: ("==", "eq"), ast.NotEq: ("!=", "ne"),
    ast.USub: ("-", "neg"), ast.UAdd: ("+", "pos"), ast.Invert: ("~", "invert"),
}  # fmt: skip
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return, ast.Assert)
# These read a function's bytecode or source, so they must get it as it was written.
COMPILERS = ("jit", "vectorize", "stencil", "cfunc", "script", "compile", "overload", "kernel")
DESCRIPTORS = ("staticmethod", "classmethod", "property", "cached_property")
MARK = "\0gpuadvise "

Node = TypeVar("Node", bound=ast.AST)


def span_of(first: Any, last: Any = None) -> Span:
    last = last or first
    return (first.lineno, first.col_offset), (last.end_lineno, last.end_col_offset)


def name_of(node: ast.AST | None) -> str:
    """`x` for x, self.x, x[i] and x(...)."""
    while isinstance(node, (ast.Subscript, ast.Call, ast.Tuple)):
        if isinstance(node, ast.Tuple):
            node = node.elts[0] if node.elts else None
        else:
            node = node.value if isinstance(node, ast.Subscript) else node.func
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


def is_literal(node: ast.AST) -> bool:
    inner = node.operand if isinstance(node, ast.UnaryOp) else node
    return isinstance(inner, ast.Constant)


def counter_of(items: ast.expr) -> str:
    """`steps` for range(steps)."""
    if isinstance(items, ast.Call) and name_of(items) == "range" and len(items.args) == 1:
        return name_of(items.args[0]) if not isinstance(items.args[0], ast.Call) else ""
    return ""


class Constants:
    """Objects that the compiled code gets as constants, in place of marked strings."""

    def __init__(self) -> None:
        self.objects: dict[str, object] = {}

    def member(self, owner: object, name: str, at: ast.AST) -> ast.expr:
        mark = f"{MARK}{id(owner)}"
        self.objects[mark] = owner
        return placed(ast.Attribute(placed(ast.Constant(mark), at), name, ast.Load()), at)

    def call(self, owner: object, name: str, at: ast.AST, *arguments: ast.expr) -> ast.Call:
        return placed(ast.Call(self.member(owner, name, at), list(arguments), []), at)

    def filled(self, code: CodeType) -> CodeType:
        def fill(constant: object) -> object:
            if isinstance(constant, CodeType):
                return self.filled(constant)
            return self.objects.get(constant, constant) if isinstance(constant, str) else constant

        return code.replace(co_consts=tuple(map(fill, code.co_consts)))


def placed(node: Node, at: ast.AST) -> Node:
    return ast.copy_location(node, at)


class Expressions(ast.NodeTransformer):
    """Taps the operations of one statement, but not those of its lambdas and comprehensions."""

    def __init__(self, constants: Constants, region: Region, line: Line) -> None:
        self.constants, self.region, self.line = constants, region, line
        self.sites: dict[ast.AST, Site] = {}

    def tap(self, method: str, at: ast.AST, *operands: ast.expr, **facts: Any) -> ast.Call:
        site = Site(self.region, self.line, **facts)
        site.children = [getattr(self.sites.get(node), "key", None) for node in operands]
        site.literal = [is_literal(node) for node in operands]
        site.names = [name_of(node) if node not in self.sites else "" for node in operands]
        call = self.constants.call(site, method, at, *operands)
        self.sites[call] = site
        return call

    def operation(self, method: str, at: ast.AST, op: ast.AST, *operands: ast.expr) -> ast.expr:
        symbol, name = OPERATORS[type(op)]
        if isinstance(at, ast.AugAssign):
            symbol, name = symbol + "=", "i" + name
        return self.tap(method, at, *operands, symbol=symbol, act=getattr(operator, f"__{name}__"))

    def tested(self, node: ast.expr) -> ast.expr:
        """An expression whose value the interpreter itself needs."""
        if isinstance(node, ast.BoolOp):
            node.values = [self.tested(value) for value in node.values]
            return node
        node = self.visit(node)
        if isinstance(node, (ast.Constant, ast.Compare, ast.UnaryOp)):
            return node
        return self.tap("needed", node, node)

    def iterated(self, node: ast.expr) -> ast.expr:
        node = self.visit(node)
        return node if isinstance(node, (ast.Tuple, ast.List)) else self.tap("items", node, node)

    def visit(self, node: ast.AST) -> Any:
        return node if isinstance(node, (ast.Lambda, *COMPREHENSIONS)) else super().visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if is_literal(node.left) and is_literal(node.right):
            return node
        return self.operation("binary", node, node.op, node.left, node.right)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        if isinstance(node.op, ast.Not):
            node.operand = self.tested(node.operand)
            return node
        if is_literal(node):
            return node
        return self.operation("unary", node, node.op, self.visit(node.operand))

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        if len(node.ops) > 1:
            node.left, *node.comparators = map(self.tested, [node.left, *node.comparators])
            return node
        self.generic_visit(node)
        if type(node.ops[0]) not in OPERATORS:
            return node
        return self.operation("binary", node, node.ops[0], node.left, node.comparators[0])

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        node.values = [*map(self.tested, node.values[:-1]), self.visit(node.values[-1])]
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        node.test = self.tested(node.test)
        node.body, node.orelse = self.visit(node.body), self.visit(node.orelse)
        return node

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        node.value = self.tap("needed", node.value, self.visit(node.value))
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        fixed = [
            all(is_literal(bound) for bound in ast.iter_child_nodes(part))
            if isinstance(part, ast.Slice)
            else is_literal(part)
            for part in parts
        ]
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            return self.tap("get", node, node.value, node.slice, fixed=fixed)
        if isinstance(node.ctx, ast.Store):
            node.value = self.tap("target", node, node.value, fixed=fixed)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        owner = getattr(node.func, "value", None)
        if name_of(node.func) != "resize" or not isinstance(owner, (ast.Name, ast.Attribute)):
            return self.called(node)
        # An array refuses this if anything else refers to it, as a tapped call would.
        is_array = self.tap("lets_go", node, copy.deepcopy(owner))
        return placed(ast.IfExp(is_array, copy.deepcopy(node), self.called(node)), node)

    def called(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        receiver = node.func.value if isinstance(node.func, ast.Attribute) else node.func
        begin = self.tap("begin", node, receiver, *node.args, symbol=name_of(node.func))
        begin.args[0], begin.keywords = node.func, node.keywords
        site = self.sites[begin]
        if any(isinstance(argument, ast.Starred) for argument in node.args):
            del site.children[1:], site.literal[1:], site.names[1:]
        end = self.constants.call(site, "end", node, placed(ast.Call(begin, [], []), node))
        self.sites[end] = site
        return end

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        node.test = self.tested(node.test)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        node.value = node.value and self.visit(node.value)
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        unpacks = len(node.targets) == 1 and isinstance(node.targets[0], (ast.Tuple, ast.List))
        node.value = self.iterated(node.value) if unpacks else self.visit(node.value)
        node.targets = [self.visit(target) for target in node.targets]
        if isinstance(node.targets[0], ast.Subscript):
            self.assigns(self.sites[node.targets[0].value], node.value)
        return node

    def assigns(self, site: Site, value: ast.expr) -> None:
        site.children = [site.children[0], None, getattr(self.sites.get(value), "key", None)]

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        target, value = node.target, self.visit(node.value)
        if isinstance(target, ast.Name):
            current = placed(ast.Name(target.id, ast.Load()), target)
            result = self.operation("binary", node, node.op, current, value)
            return placed(ast.Assign([target], result), node)
        # The interpreter reads the place, applies the operator and stores: a stand-in sees each.
        applied = self.sites[self.operation("binary", node, node.op, target, value)]
        node.target, node.value = self.visit(target), value
        if isinstance(target, ast.Subscript):
            self.sites[target.value].update = applied
            applied.children[0], applied.updates_item = self.sites[target.value].key, True
        else:
            target.value = self.constants.call(applied, "owner", target, target.value)
        return node

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        if node.value is not None and not is_literal(node.value):
            node.value = self.tap("leave", node, self.visit(node.value))
        return node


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
