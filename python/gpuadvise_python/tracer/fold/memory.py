"""How the memory that a line holds grows with the sizes."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from ..calls import TYPE, bytes_in
from .formulas import Axis, Fitter
from .steps import Json

Powers = tuple[float, ...]  # one for each size


def operands_of(stage: Json) -> list[str]:
    return [match[0] for match in TYPE.finditer(" ".join(stage.get("unnested", [])))]


def keys_of(text: str) -> tuple[object, object]:
    """An array may appear in code transposed, or else reshaped."""
    return tuple(sorted(re.findall(r"\d+", text))), bytes_in(text)


def highest_power(axis: Axis, operands: list[list[int]]) -> float:
    """Among the operands that grow much. Weights do not grow with a batch."""
    operands = list(map(axis.along, operands))
    most = max((sizes[-1] - sizes[0] for sizes in operands), default=0)
    growing = [sizes for sizes in operands if sizes[-1] - sizes[0] >= most / 10 > 0]
    return max(map(axis.power, growing), default=0)


class Memory:
    """An array that is alive grows as the operands of its type do: weights by the square of a
    width, and activations by the width."""

    def __init__(self, fitter: Fitter, matched: list[list[Json]]) -> None:
        self.fitter = fitter
        self.powers: defaultdict[object, Counter[Powers]] = defaultdict(Counter)
        operands = []
        for stages in matched:
            for texts in zip(*map(operands_of, stages)):
                operands.append(list(map(bytes_in, texts)))
                powers = tuple(max(0, a.power(a.along(operands[-1]))) for a in fitter.axes)
                for key in keys_of(texts[-1]):
                    self.powers[key][powers] += 1
        self.highest = [highest_power(axis, operands) for axis in fitter.axes]

    def powers_of(self, text: str) -> Powers | None:
        known = [self.powers[key] for key in keys_of(text) if key in self.powers]
        return known[0].most_common(1)[0][0] if known else None

    def held_by(self, stages: list[Json]) -> int | str:
        totals = [stage.get("holds", 1) for stage in stages]
        alive = stages[-1]["alive"]
        listed = sum(alive.values())
        by_powers: Counter[Powers] = Counter()
        for text, size in alive.items():
            if text and (powers := self.powers_of(text)) is not None:
                by_powers[powers] += size
        unknown = listed - alive[""] - sum(by_powers.values())
        if not by_powers or totals[-1] > 1.2 * listed or unknown > 0.2 * listed:
            return self.fitter.memory(totals, self.highest)
        # The list is of the line's fullest moment, or near it, and the known stand for the rest.
        share = max(0, totals[-1] - alive[""]) / sum(by_powers.values())
        scratch = [stage.get("alive", {}).get("", 0) for stage in stages]
        terms = [self.fitter.memory(scratch, self.highest)]
        for powers, size in sorted(by_powers.items()):
            term: int | str = round(share * size)
            for axis, power in zip(self.fitter.axes, powers):
                term = axis.grown(term, power) if power else term
            terms.append(term)
        fixed = sum(term for term in terms if isinstance(term, int))
        growing = [term for term in terms if isinstance(term, str)]
        return " + ".join([str(fixed)] * (fixed > 0) + growing) if growing else max(1, fixed)
