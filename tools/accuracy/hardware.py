"""Scores published timings, which often cover only one side, by class of hardware."""

from collections.abc import Sequence
from dataclasses import dataclass

from tools.accuracy.answers import Program, for_each
from tools.score import CLEAR, Row, factor, quantile

SIDES = {"GPU time": "gpu_seconds", "CPU time": "cpu_seconds", "speed-up": "speedup"}


@dataclass(frozen=True)
class Side:
    """One measured quantity of a row, beside its prediction."""

    row: Row
    error: float
    inside: bool
    width: float
    opposite: bool | None  # None unless it is a speed-up with one right verdict


def sides_of(program: Program, rows: Sequence[Row]) -> dict[str, list[Side]]:
    """For each of SIDES, the rows that measured it."""
    found: dict[str, list[Side]] = {name: [] for name in SIDES}
    for row, result in zip(rows, for_each(rows, program.answer), strict=True):
        measured = {key: float(row[key]) for key in SIDES.values() if row.get(key)}
        if len(measured) == 2:
            measured["speedup"] = measured["cpu_seconds"] / measured["gpu_seconds"]
        for name, key in SIDES.items():
            if value := measured.get(key):
                band = result[key]
                opposite = None
                if key == "speedup" and factor(value, 1) >= CLEAR:
                    opposite = result["verdict"]["kind"] == ("cpu-only" if value > 1 else "gpu")
                inside = band["low"] <= value <= band["high"]
                width = band["high"] / band["low"]
                found[name].append(Side(row, factor(band["mid"], value), inside, width, opposite))
    return found


def figures_of(sides: Sequence[Side]) -> dict[str, float]:
    """The columns of one line."""
    clear = [side.opposite for side in sides if side.opposite is not None]
    return {
        "median": quantile((side.error for side in sides), 0.5),
        "p90": quantile((side.error for side in sides), 0.9),
        "coverage": sum(side.inside for side in sides) / len(sides),
        "width": quantile((side.width for side in sides), 0.5),
    } | ({"wrong": sum(clear) / len(clear)} if clear else {})


def lines_of(found: dict[str, list[Side]], part: str) -> list[list[str]]:
    """A line for each quantity over all rows of one part, and for each class that measured it."""
    lines = []
    for name, everywhere in found.items():
        sides = [side for side in everywhere if side.row["part"] == part]
        for group in ["all", *sorted({side.row["class"] for side in sides})]:
            own = [side for side in sides if group in ("all", side.row["class"])]
            s = figures_of(own)
            models = {(side.row["gpu"] or side.row["cpu"]).lower() for side in own}
            lines.append(
                [
                    f"**{name}**" if group == "all" else group,
                    *(str(len(models)), str(len(own))),
                    *(f"{s['median']:.2f}", f"{s['p90']:.2f}"),
                    *(f"{s['coverage']:.0%}", f"{s['width']:.1f}"),
                    f"{s['wrong']:.1%}" if "wrong" in s else "",
                ]
            )
    return lines
