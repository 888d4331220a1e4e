"""Where the program is: the user's line, and the loops around it through the whole call stack."""

from __future__ import annotations

import bisect
import dis
import os
from types import CodeType, FrameType

from .calls import Buffer

DEEPEST = 8  # loops further in are merged with the one around them
COMPREHENSIONS = ("<genexpr>", "<listcomp>", "<setcomp>", "<dictcomp>")

Position = tuple[int, int]
Span = tuple[Position, Position]
NOWHERE: Span = ((0, 0), (0, 0))


class Line:
    """A statement of the user's, or the head of a compound one."""

    def __init__(self, file: str, number: int, text: str, makes: str = "") -> None:
        self.file, self.number, self.text = file, number, text
        self.makes = makes  # the variable that it assigns to
        # The most GPU memory in use during it, and what that was made of.
        self.fullest = self.scratch = 0
        self.alive: set[Buffer] = set()

    @property
    def name(self) -> str:
        return f"{os.path.basename(self.file)}:{self.number}"


class Loop:
    """A loop in the source, or a function that a library calls back."""

    def __init__(self, line: Line, name: str, span: Span, head: Span = NOWHERE) -> None:
        self.line, self.span = line, span
        self.is_function = False
        self.head = head  # the part of the span that runs once, before the first trip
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

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.lines: dict[int, Line] = {}  # for each line number, the statement that covers it
        self.loops: list[Loop] = []
        self.functions: dict[tuple[str, int], Loop] = {}  # by name and first line


class Scope:
    """The code of one function, with the line and the loops at each instruction."""

    def __init__(self, code: CodeType, module: Module) -> None:
        self.code, self.module = code, module
        self.as_loop = module.functions.get((code.co_name, code.co_firstlineno))
        self.known: dict[int, tuple[Line, tuple[Loop, ...]]] = {}
        self.instructions: list[dis.Instruction] = []

    def at(self, frame: FrameType) -> tuple[Line, tuple[Loop, ...]]:
        self.instructions = self.instructions or list(dis.get_instructions(self.code))
        offsets = [instruction.offset for instruction in self.instructions]
        instruction = self.instructions[bisect.bisect_right(offsets, frame.f_lasti) - 1]
        number = frame.f_lineno or self.code.co_firstlineno
        column = getattr(getattr(instruction, "positions", None), "col_offset", None)
        # Fetching the next item is a part of each trip, and so is all of a generator expression.
        in_trip = instruction.opname == "FOR_ITER" or self.code.co_name in COMPREHENSIONS

        def within(span: Span) -> bool:
            if column is None:  # Python 3.10 knows only the line
                return span[0][0] <= number <= span[1][0]
            return span[0] <= (number, column) < span[1]

        first = self.as_loop.span[0] if self.as_loop else (self.code.co_firstlineno, 0)
        loops = tuple(
            loop
            for loop in self.module.loops
            if loop.span[0] >= first and within(loop.span) and (in_trip or not within(loop.head))
        )
        line = self.module.lines.get(number) or Line(self.module.path, number, "")
        self.known[frame.f_lasti] = line, loops
        return line, loops


class Places:
    def __init__(self) -> None:
        self.modules: dict[str, Module] = {}
        self.scopes: dict[int, Scope] = {}  # by the id of a code object, which the scope keeps
        self.own = os.path.dirname(__file__)  # the taps stand between the user's frames
        self.boundary: CodeType | None = None  # of the frame that calls the traced function
        self.root = Nest()
        self.nowhere = Line("", 0, "")

    def add(self, code: CodeType, module: Module) -> None:
        self.scopes[id(code)] = Scope(code, module)
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                self.add(constant, module)

    def original(self, code: CodeType) -> CodeType:
        """A function's code as it was written."""
        scope = self.scopes.get(id(code))
        waiting = [compile(scope.module.text, code.co_filename, "exec")] if scope else []
        for other in waiting:
            if (other.co_name, other.co_firstlineno) == (code.co_name, code.co_firstlineno):
                return other
            waiting += [inner for inner in other.co_consts if isinstance(inner, CodeType)]
        return code

    def find(self, frame: FrameType | None) -> tuple[Line, Nest]:
        """The innermost line of the user's at or above `frame`, and the loops around it."""
        scopes, own, boundary = self.scopes, self.own, self.boundary
        found: list[tuple[Loop, ...]] = []
        line: Line | None = None
        callback: Loop | None = None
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
            elif inner is not None and not code.co_filename.startswith(own):
                callback = inner.as_loop
                inner = None
            frame = frame.f_back
        nest = self.root
        for loops in reversed(found):
            for loop in loops:
                nest = nest.inner.get(loop) or nest.enter(loop)
        return line or self.nowhere, nest
