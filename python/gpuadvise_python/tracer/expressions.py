"""Taps the operations inside one statement."""

from __future__ import annotations

import ast
import copy
import operator
from types import CodeType
from typing import Any, TypeVar

from .places import Line
from .regions import Region
from .sites import Site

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
MARK = "\0gpuadvise "

Node = TypeVar("Node", bound=ast.AST)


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
