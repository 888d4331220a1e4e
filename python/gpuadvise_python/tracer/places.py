"""Where the program is: the user's line, and the loops around it through the whole call stack."""

from __future__ import annotations

import itertools
from types import CodeType, FrameType

DEEPEST = 8  # loops further in are merged with the one around them

Position = tuple[int, int]


class Line:
    """A statement of the user's, or the head of a compound one."""

    def __init__(self, file: str, number: int, text: str, makes: str = "") -> None:
        self.file, self.number, self.text = file, number, text
        self.makes = makes  # the variable that it assigns to


class Loop:
    """A loop in the source, or a function that a library calls back."""

    def __init__(self, line: Line, name: str, start: Position, end: Position) -> None:
        self.line, self.start, self.end = line, start, end
        self.name = name  # of the variable that counts its trips, if one does


class Nest:
    """A loop as it ran, inside the loops that were running around it."""

    def __init__(self, outer: Nest | None = None, loop: Loop | None = None) -> None:
        self.outer, self.loop = outer, loop
        self.depth: int = outer.depth + 1 if outer else 0
        self.trips = 0
        self.inner: dict[Loop, Nest] = {}

    def enter(self, loop: Loop) -> Nest:
        nest = self.inner.get(loop)
        if nest is None:
            nest = self.around(loop) or (self if self.depth >= DEEPEST else Nest(self, loop))
            self.inner[loop] = nest
        return nest

    def around(self, loop: Loop) -> Nest | None:
        """Recursion comes back to a loop that is running, and adds to its trips."""
        nest: Nest | None = self
        while nest is not None and nest.loop is not loop:
            nest = nest.outer
        return nest


class Module:
    """One of the user's files."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.lines: dict[int, Line] = {}  # for each line number, the statement that covers it
        self.loops: list[Loop] = []
        self.functions: dict[tuple[str, int], Loop] = {}  # by name and first line


class Scope:
    """The code of one function, with the line and the loops at each instruction."""

    def __init__(self, code: CodeType, module: Module) -> None:
        self.code, self.module = code, module
        self.as_loop = module.functions.get((code.co_name, code.co_firstlineno))
        self.known: dict[int, tuple[Line, tuple[Loop, ...]]] = {}

    def at(self, frame: FrameType) -> tuple[Line, tuple[Loop, ...]]:
        number, column = frame.f_lineno or self.code.co_firstlineno, None
        if hasattr(self.code, "co_positions"):  # Python 3.10 knows only the line
            positions = itertools.islice(self.code.co_positions(), frame.f_lasti // 2, None)
            column = next(positions)[2]
        first = self.as_loop.start if self.as_loop else (self.code.co_firstlineno, 0)
        loops = tuple(
            loop
            for loop in self.module.loops
            if loop.start >= first
            and loop.start <= (number, loop.start[1] if column is None else column) < loop.end
        )
        line = self.module.lines.get(number) or Line(self.module.path, number, "")
        self.known[frame.f_lasti] = line, loops
        return line, loops


class Places:
    def __init__(self) -> None:
        self.modules: dict[str, Module] = {}
        self.scopes: dict[int, Scope] = {}  # by the id of a code object, which the scope keeps
        self.own: set[str] = set()  # the files of the taps, which stand between the user's frames
        self.boundary: CodeType | None = None  # of the frame that calls the traced function
        self.root = Nest()
        self.nowhere = Line("", 0, "")

    def add(self, code: CodeType, module: Module) -> None:
        self.scopes[id(code)] = Scope(code, module)
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                self.add(constant, module)

    def find(self, frame: FrameType | None) -> tuple[Line, Nest]:
        """The innermost line of the user's at or above `frame`, and the loops around it."""
        scopes, own, boundary = self.scopes, self.own, self.boundary
        found: list[tuple[Loop, ...]] = []
        line = callback = None
        inner: Scope | None = None
        while frame is not None:
            code = frame.f_code
            scope = scopes.get(id(code))
            if scope is not None:
                here, loops = scope.known.get(frame.f_lasti) or scope.at(frame)
                line = line or here
                if callback is not None:
                    found.append((callback,))
                if loops:
                    found.append(loops)
                inner, callback = scope, None
            elif code is boundary:
                break
            elif inner is not None and code.co_filename not in own:
                inner, callback = None, inner.as_loop
            frame = frame.f_back
        nest = self.root
        for loops in reversed(found):
            for loop in loops:
                nest = nest.inner.get(loop) or nest.enter(loop)
        return line or self.nowhere, nest
