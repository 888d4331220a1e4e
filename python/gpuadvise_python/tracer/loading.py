"""Finds the user's own modules as they are imported, and compiles them with taps."""

from __future__ import annotations

import ast
import importlib._bootstrap
import os
import site
import sys
import sysconfig
import warnings
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source
from types import CodeType
from typing import Any

from .expressions import Constants
from .libraries import TAPS, install_tap
from .places import Module
from .recorder import Recorder
from .rewrite import Statements, decorate, functions_of


class Loader(SourceFileLoader):
    """It neither reads nor writes cached bytecode."""

    def __init__(self, name: str, path: str, modules: UserModules) -> None:
        super().__init__(name, path)
        self.modules = modules

    def get_code(self, fullname: str) -> CodeType:
        return self.modules.compile(self.path, fullname)


class UserModules:
    """A finder for `sys.meta_path`. A module is the user's unless it is installed."""

    def __init__(
        self, recorder: Recorder, function: str, include: Sequence[str], part: Any
    ) -> None:
        self.recorder, self.function, self.part = recorder, function.replace(":", "."), part
        self.include = {*include, function.partition(":")[0].partition(".")[0]} - {function}
        folders = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
        folders += [*site.getsitepackages(), os.path.dirname(os.path.dirname(__file__))]
        self.installed = tuple(os.path.realpath(folder) + os.sep for folder in folders)
        self.main = ""  # the file that the program starts in
        self.defined: list[str] = []
        self.found: list[str] = []  # the files that define the traced function

    def is_mine(self, name: str, path: str) -> bool:
        if name and name.partition(".")[0] in self.include:
            return True
        parts = path.split(os.sep)
        packaged = "site-packages" in parts or "dist-packages" in parts
        return not packaged and not os.path.realpath(path).startswith(self.installed)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        for finder in sys.meta_path:
            if finder is not self and hasattr(finder, "find_spec"):
                spec = finder.find_spec(name, path, target)
                if spec is not None:
                    origin = spec.origin or ""
                    if type(spec.loader) is SourceFileLoader and self.is_mine(name, origin):
                        spec.loader = Loader(name, origin, self)
                    return spec
        return None

    def compile(self, path: str, name: str) -> CodeType:
        with open(path, "rb") as file:
            text = decode_source(file.read())
        recorder, constants = self.recorder, Constants()
        module = recorder.places.modules[path] = Module(path, text)
        tree = ast.parse(text, path)
        functions = functions_of(tree)
        if recorder.tracing:
            try:
                Statements(recorder, module, constants).visit(tree)
            except RecursionError:
                recorder.note(
                    f"{os.path.basename(path)} has an expression too deep to tap, "
                    "so its NumPy code counts as plain Python."
                )
                tree = ast.parse(text, path)
                functions = functions_of(tree)
        for dotted, node in functions:
            self.defined.append(dotted)
            spellings = (f".{name}.{dotted}", f".{path.replace(os.sep, '.')}.{dotted}")
            if self.function and any(
                spelling.endswith("." + self.function.replace(os.sep, "."))
                for spelling in spellings
            ):
                decorate(node, self.part, "wrap", constants)
                self.found.append(path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SyntaxWarning)  # each would come twice
            code = constants.filled(compile(tree, path, "exec", dont_inherit=True))
        recorder.places.add(code, module)
        return code


def watch_imports(recorder: Recorder) -> None:
    """Counts every import as start-up, and installs each library's tap after its own."""
    load = importlib._bootstrap._find_and_load  # type: ignore[attr-defined]

    def find_and_load(name: str, *rest: Any) -> Any:
        if name in sys.modules:
            return load(name, *rest)
        recorder.enter_start_up()
        try:
            module = load(name, *rest)
            if name in TAPS:
                install_tap(recorder, name)
            return module
        finally:
            recorder.leave_start_up()

    # The one place that both `import` and importlib.import_module go through.
    importlib._bootstrap._find_and_load = find_and_load  # type: ignore[attr-defined]
    for package in TAPS:
        if package in sys.modules:
            install_tap(recorder, package)
