"""What the taps of PyTorch and JAX share."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

from .calls import TYPE, Call

STATED = re.compile(r"result=(\([^)]*\]\)|\w+\[[^]]*\])")


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def by_name(table: dict[str, Any]) -> dict[str, Any]:
    """A table whose keys are several names each, with one name a key."""
    return {name: value for names, value in table.items() for name in names.split()}


@functools.lru_cache(maxsize=50_000)
def call_of(name: str, code: str, result: str = "") -> Call:
    """The call that a piece of code over types stands for."""
    stated = STATED.search(code)
    operands: list[str] = []

    def take(found: re.Match[str]) -> str:
        if stated and stated.start() <= found.start() < stated.end():
            return found[0]
        operands.append(found[0])
        return f"{{{len(operands) - 1}}}"

    template = TYPE.sub(take, code)
    waits = code.startswith(("float(", "int(", "bool("))
    return Call(name, template, operands, result, waits=waits)


def replace(owner: Any, name: str, around: Callable[..., Any]) -> None:
    """Has `around(original, ...)` called in place of `owner.name(...)`."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def replacement(*arguments: Any, **keywords: Any) -> Any:
        return around(original, *arguments, **keywords)

    if not hasattr(original, "__module__"):  # a method in C, which is still its library's
        replacement.__module__ = owner.__module__
    setattr(owner, name, replacement)
