"""A stage's calls as lines of code, with what the table of operations refused made unknown."""

from __future__ import annotations

import re
from collections import Counter

from .steps import Json

LEVELS = ["< <= > >= == !=", "|", "^", "&", "<< >>", "+ -", "* / // % @", "unary", "**"]
BINDING = {symbol: level for level, symbols in enumerate(LEVELS) for symbol in symbols.split()}
ATOM = len(LEVELS)
LONGEST = 160  # characters of a nested operand


def binding_of(call: Json) -> int:
    return ATOM if call.get("refused") else BINDING.get(call["name"].split(" ")[0], ATOM)


def template_of(call: Json) -> str:
    if not call.get("refused"):
        return call["template"]
    parts = [repr(re.sub(r"[{}'\"\\]", "", call["name"]))]
    parts += [f"{{{position}}}" for position in range(len(call["operands"]))]
    if call["result"]:
        several = len(re.findall(r"\]", call["result"])) > 1
        parts.append(f"result=({call['result']})" if several else f"result={call['result']}")
    return f"unknown({', '.join(parts)})"


def needs_brackets(call: Json, position: int, inner: int) -> bool:
    before, _, after = template_of(call).partition(f"{{{position}}}")
    if after.startswith((".", "[")):
        return inner < ATOM
    outer = binding_of(call)
    groups_first = bool(before) if call["name"] != "**" else not before
    return outer < ATOM and (inner < outer or (inner == outer and (groups_first or outer == 0)))


def lines_of(calls: list[Json], nest: bool) -> list[str]:
    lines: list[str | None] = []
    giving: dict[int, tuple[int, Json]] = {}  # by key: where a call that may be nested stands
    for call in calls:
        operands = list(call["operands"])
        for position, name in enumerate(call["names"]):
            if isinstance(name, str):
                operands[position] = name
            elif nest and name in giving and len(lines[giving[name][0]] or "") < LONGEST:
                row, inner = giving.pop(name)
                brackets = needs_brackets(call, position, binding_of(inner))
                operands[position], lines[row] = f"({lines[row]})" if brackets else lines[row], None
        as_traced = call["share"] is None and not call.get("apart")
        if call["key"] and as_traced and call["result"].count("]") == 1:
            giving[call["key"]] = len(lines), call
        text = template_of(call).format(*operands) if call["checked"] else call["template"]
        lines.append(call["lead"] + text)
    return [line for line in lines if line is not None]


def shortened(lines: list[str]) -> list[str]:
    """Counts equal lines, unless they depend on their order."""
    if any(re.match(r" |for |\w+(, \w+)*,? = ", line) for line in lines):
        return lines
    repeats: dict[int, list[str]] = {}
    for line, count in Counter(lines).items():
        repeats.setdefault(count, []).append(line)
    kept = repeats.pop(1, [])
    for count, block in repeats.items():
        kept += block * 2 if count == 2 and len(block) == 1 else indented(count, block)
    return kept


def indented(count: int, block: list[str]) -> list[str]:
    return [f"for _ in range({count}):", *("    " + line for line in block)]
