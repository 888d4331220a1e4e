"""Spells a NumPy or SciPy call as code over types, with none of the program's data in it."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from .callees import Callee
from .calls import ITEM_BYTES, Call, type_text, words
from .sites import Site

DTYPES = {
    np.dtype(name.replace("fp", "float")): name for name in ITEM_BYTES if name != "bf16"
}  # fmt: skip
ANY_FLOAT, ANY_INT = "1.5", "2"  # in place of a number that the cost does not depend on
# The cost, or the size of the result, depends on their real arguments.
KEEP_NUMBERS = ("scipy.ndimage.", "scipy.signal.", "np.arange", "np.linalg.norm", "np.power")
SIZED_BY_DATA = words(
    """nonzero flatnonzero argwhere where unique compress extract bincount repeat delete
    intersect1d union1d setdiff1d setxor1d trim_zeros find_peaks split array_split"""
)


class Array:
    """Marks the description of a dense operand."""


class Sparse:
    """Marks the description of a sparse one."""


class Inexpressible(Exception):
    """An operand that no GPU library takes: strings, objects, a function, a data frame."""


def dtype_name(dtype: Any) -> str:
    if dtype not in DTYPES:
        raise Inexpressible
    return DTYPES[dtype]


def operand_text(dtype: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> str:
    """A type, with what matters of its layout: transposed, or with gaps between its elements."""
    name = dtype_name(dtype)
    steps = [abs(stride) for stride, size in zip(strides, shape) if size > 1 and stride]
    if len(steps) > 1 and steps[0] == dtype.itemsize < steps[-1]:
        return type_text(name, shape[::-1]) + ".T"
    if len(shape) == 1 and steps and steps[0] > dtype.itemsize:
        return type_text(name, (shape[0], min(16, -(-steps[0] // dtype.itemsize)))) + "[:, 0]"
    return type_text(name, shape)


def result_text(result: Any) -> str:
    if isinstance(result, (np.ndarray, np.generic)):
        return type_text(dtype_name(result.dtype), result.shape)
    if isinstance(result, (tuple, list)) and len(result) <= 16:
        return ", ".join(filter(None, map(result_text, result)))
    return ""


def sparse_text(
    dtype: Any, shape: tuple[int, ...], nonzeros: int, by_column: bool, banded: bool
) -> str:
    stored = type_text(dtype_name(dtype), (1, *shape)[-2:][:: -1 if by_column else 1])
    return f"csr({stored}, {nonzeros}{', banded=True' * banded}){'.T' * by_column}"


def parts_of(index: Any) -> tuple[Any, ...]:
    return index if type(index) is tuple else (index,)


def axes_of(array: Any, index: Any) -> list[int]:
    """For each part of an index, the length of the axis that it is for."""
    parts = parts_of(index)
    widths = [
        0 if part is None or part is ... else part.ndim if is_mask(part) else 1 for part in parts
    ]
    axis, lengths = 0, []
    for part, width in zip(parts, widths):
        lengths.append(array.shape[axis] if axis < len(array.shape) else 1)
        axis += len(array.shape) - sum(widths) if part is ... else width
    return lengths


def is_mask(part: Any) -> bool:
    return isinstance(part, np.ndarray) and part.dtype == bool


def slice_lengths(array: Any, index: Any) -> tuple[int, ...]:
    return tuple(
        len(range(*part.indices(length)))
        for part, length in zip(parts_of(index), axes_of(array, index))
        if type(part) is slice
    )


class Writer:
    """Builds one call's template and operands."""

    def __init__(self, site: Site, exact: bool) -> None:
        self.site, self.exact = site, exact
        self.operands: list[str] = []
        self.names: list[int | None] = []
        self.share: float | None = None

    def at(self, position: int, value: Any, description: Any) -> str:
        """The operand at `position` among the site's."""
        site = self.site
        child = site.children[position] if position < len(site.children) else None
        literal = position < len(site.literal) and site.literal[position]
        return self.text(value, description, literal, child)

    def text(self, value: Any, description: Any, literal: bool = False, child: Any = None) -> str:
        tag = description[0] if type(description) is tuple else None
        if tag is Array or tag is Sparse:
            self.operands.append((operand_text if tag is Array else sparse_text)(*description[1:]))
            self.names.append(child)
            return f"{{{len(self.operands) - 1}}}"
        if tag is list or tag is tuple:
            return self.sequence(value, description)
        if tag is np.dtype:
            try:
                return "np." + dtype_name(np.dtype(value)).replace("fp", "float")
            except TypeError:
                raise Inexpressible from None
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, str):
            if not re.fullmatch(r"[\w ,.<>=-]{0,60}", value):
                raise Inexpressible
            return f"'{value}'"
        if isinstance(value, complex):
            return "1j"
        if type(value) is float:
            if not (literal or self.exact):
                return ANY_FLOAT
            return repr(float(f"{value:.6g}")) if math.isfinite(value) else "np.inf"
        if type(value) is int:
            return str(value) if literal or self.exact or description is not int else ANY_INT
        if type(value) is slice:
            raise Inexpressible
        return "..." if value is ... else repr(value)

    def sequence(self, values: Any, description: tuple[Any, ...]) -> str:
        items = description[1:]
        if len(items) > 4 and type(items[0]) is tuple and items[0][0] is Array:
            # Many arrays, whose sizes may differ: as many of the one that is nearest the mean.
            mean = sum(np.size(value) for value in values) / len(values)
            typical = min(range(len(items)), key=lambda i: abs(np.size(values[i]) - mean))
            if any(item != items[0] for item in items):
                self.share = 1.0
            return f"[{self.text(values[typical], items[typical])}] * {len(items)}"
        inside = ", ".join(self.text(*pair) for pair in zip(values, items))
        return f"[{inside}]" if description[0] is list else f"({inside}{',' * (len(items) == 1)})"

    def index(self, array: Any, index: Any, description: Any) -> str:
        parts = parts_of(index)
        descriptions = description[1:] if type(index) is tuple else (description,)
        fixed = self.site.fixed if len(self.site.fixed) == len(parts) else [False] * len(parts)
        texts = []
        for part, kind, length, literal in zip(parts, descriptions, axes_of(array, index), fixed):
            if type(part) is slice:
                texts.append(slice_text(part, length, literal))
            elif kind is int:
                texts.append(str(part) if literal else "0")
            elif type(part) is list and all(item is int for item in kind[1:]):
                texts.append(str([0] * len(part)))
            elif type(index) is tuple:
                texts.append(self.text(part, kind))
            else:
                texts.append(self.at(1, part, kind))
            if is_mask(part):
                self.share = np.count_nonzero(part) / max(1, part.size)
        return ", ".join(texts) or "()"

    def call(self, name: str, template: str, result: Any, waits: bool = False) -> Call:
        return Call(
            name,
            template,
            self.operands,
            result_text(result),
            names=self.names,
            key=self.site.key,
            waits=waits,
            share=self.share,
        )


def slice_text(part: slice, length: int, literal: bool) -> str:
    if literal:
        bounds = [
            "" if bound is None else str(bound) for bound in (part.start, part.stop, part.step)
        ]
        return ":".join(bounds if part.step else bounds[:2])
    selected = range(*part.indices(length))
    step = abs(selected.step)
    stop = "" if len(selected) * step >= length else str(len(selected) * step)
    return f":{stop}" + (f":{step}" if step > 1 else "")


def of_operator(
    site: Site, act: Callable[..., Any], operands: tuple[Any, ...], given: Any, result: Any
) -> Call:
    writer = Writer(site, exact=site.symbol.startswith("**"))
    first = writer.at(0, operands[0], given[0])
    if site.updates_item and writer.names and getattr(operands[0], "base", None) is None:
        writer.names[0] = None  # a copy, which a call of its own stores back
    if act is operator.getitem or act is operator.setitem:
        if not writer.operands:
            raise Inexpressible
        place = f"{first}[{writer.index(operands[0], operands[1], given[1])}]"
        if act is operator.setitem:
            is_empty = getattr(operands[2], "size", 1) == 0  # as when a mask selects nothing
            place += " = " + (ANY_INT if is_empty else writer.at(2, operands[2], given[2]))
        name = "[]=" if act is operator.setitem else "[]"
        call = writer.call(name, place, result, waits=writer.share is not None)
        if isinstance(result, np.ndarray) and result.base is not None:
            call.size = result.nbytes
        return call
    if isinstance(operands[0], str):
        raise Inexpressible
    if len(operands) == 1:
        return writer.call("unary " + site.symbol, site.symbol + first, result)
    symbol = site.symbol
    if symbol not in ("<=", ">=", "==", "!=") and symbol.endswith("="):
        if result is operands[0]:
            return writer.call(
                symbol, f"{first} {symbol} {writer.at(1, operands[1], given[1])}", None
            )
        symbol = symbol[:-1]  # a scalar, which is replaced
    first = f"({first})" if first.startswith("-") and symbol == "**" else first
    return writer.call(symbol, f"{first} {symbol} {writer.at(1, operands[1], given[1])}", result)


def of_function(
    site: Site,
    callee: Callee,
    arguments: tuple[Any, ...],
    given: Any,
    keywords: dict[str, Any],
    named: Any,
    result: Any,
) -> Call:
    writer = Writer(site, exact=callee.name.startswith(KEEP_NUMBERS))
    start = 0 if callee.is_method else 1
    texts = [writer.at(start + i, *pair) for i, pair in enumerate(zip(arguments, given))]
    texts += [f"{key}={writer.text(keywords[key], kind)}" for key, kind in named]
    function = f"{texts.pop(0)}.{callee.name}" if callee.is_method else callee.name
    template = f"{function}({', '.join(texts)})"
    bare = callee.name.rpartition(".")[2]
    waits = bare in ("item", "tolist")
    if bare == "query" and type(result[0]) is float:  # of one point, whose answer Python reads
        template, waits = f"float({template}[0])", True
    if bare in SIZED_BY_DATA and not (bare == "where" and len(arguments) > 1):
        first = result[0] if isinstance(result, tuple) else result
        if isinstance(first, np.ndarray) and arguments:
            writer.share = min(1.0, len(first) / max(1, np.size(arguments[0])))
            waits = bare != "repeat"
    if type(result) in (bool, int, float) and writer.operands and not waits:
        template, waits = f"float({template})", True
    return writer.call(callee.name, template, None if bare == "tolist" else result, waits)
