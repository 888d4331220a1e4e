"""Formulas in one or two sizes, for numbers that were seen at several values of them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TypeVar

T = TypeVar("T")
NUMBER = re.compile(r"""(?<![\w.'"])\d+(?![\w.'"])""")
OFFSETS = (0, -1, 1, -2, 2, -3, 3, -4, 4)


def plus(text: str, offset: int) -> str:
    return f"{text} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else text


class Axis:
    """One size, at rising values, and the runs that had them with any other size at its largest."""

    def __init__(self, name: str, runs: Sequence[dict[str, int]]) -> None:
        self.name = name
        self.runs = [i for i, run in enumerate(runs) if runs[-1] | {name: run[name]} == run]
        self.sizes = [runs[i][name] for i in self.runs]
        self.known: dict[tuple[float, ...], str | None] = {}

    def along(self, values: Sequence[T]) -> list[T]:
        return [values[run] for run in self.runs]

    def bases(self) -> Iterator[tuple[str, list[int]]]:
        """The terms that sizes are made of, the likeliest first."""
        for offset in OFFSETS:
            term = f"({plus(self.name, offset)})" if offset else self.name
            for power in (1, 2, 3, 4):
                text = term if power == 1 else f"{term}**{power}"
                yield text, [(size + offset) ** power for size in self.sizes]
            if offset:
                yield f"{self.name} * {term}", [size * (size + offset) for size in self.sizes]
                half = [size * (size // 2 + offset) for size in self.sizes]
                yield f"{self.name} * ({plus(self.name + ' // 2', offset)})", half
        yield f"round(sqrt({self.name}))", [round(math.sqrt(size)) for size in self.sizes]
        yield f"round(log2({self.name}))", [round(math.log2(size)) for size in self.sizes]

    def exact(self, values: Sequence[float]) -> str | None:
        """A simple formula that gives every one of the values, if there is one."""
        key = tuple(values)
        if key not in self.known:
            whole = all(value == int(value) for value in values)
            self.known[key] = next(self.formulas(list(map(int, values))), None) if whole else None
        return self.known[key]

    def formulas(self, values: list[int]) -> Iterator[str]:
        for offset in OFFSETS:
            for text, terms in self.bases():
                if min(terms) <= 0 or values[-1] <= offset:
                    continue
                factor = Fraction(values[-1] - offset, terms[-1]).limit_denominator(64)
                above, below = factor.numerator, factor.denominator
                simple = below == 1 or above < 10
                if simple and [above * term // below + offset for term in terms] == values:
                    if factor == 1 and not offset and re.fullmatch(r"\([^()]*\)", text):
                        text = text[1:-1]
                    text = text if above == 1 else f"{above} * {text}"
                    yield plus(text if below == 1 else f"{text} // {below}", offset)
        # Two values fit any line, so this comes last: a halo, or a window that slides.
        rise = Fraction(values[-1] - values[0], self.sizes[-1] - self.sizes[0])
        offset = values[0] - self.sizes[0]
        if rise == 1 and [size + offset for size in self.sizes] == values:
            yield plus(self.name, offset)

    def trips(self, values: Sequence[float]) -> str | None:
        """They may also fall, as the batches of an epoch do."""
        items = [value * size for value, size in zip(values, self.sizes)]
        if values[-1] < values[0] and max(items) - min(items) < self.sizes[-1]:
            return f"{items[-1]:.12g} / {self.name}"
        return self.exact(values)

    def power(self, values: Sequence[float]) -> float:
        """The exponent of their growth, to the nearest half where that is near."""
        if min(values) <= 0:
            return 0
        power = math.log(values[-1] / values[0]) / math.log(self.sizes[-1] / self.sizes[0])
        near = round(2 * power) / 2
        return near if abs(power - near) < 0.12 else round(power, 2)

    def grown(self, value: float | str, power: float) -> str:
        ratio = f"{self.name} / {self.sizes[-1]}"
        return f"{value} * {ratio}" if power == 1 else f"{value} * ({ratio})**{power:g}"

    def count(self, values: Sequence[int]) -> int | str:
        if len(set(values)) == 1:
            return values[-1]
        exact, power = self.exact(values), self.power(values)
        return exact or (f"ceil({self.grown(values[-1], power)})" if power > 0 else values[-1])

    def memory(self, values: Sequence[int], power: float) -> int | str:
        """A fixed part, and one that grows as the largest arrays do."""
        if power <= 0 or values[-1] <= values[-2]:
            return values[-1]
        growing = (values[-1] - values[-2]) / (1 - (self.sizes[-2] / self.sizes[-1]) ** power)
        if growing >= 0.98 * values[-1]:
            return self.grown(values[-1], max(power, self.power(values)))
        return f"{values[-1] - round(growing)} + {self.grown(round(growing), power)}"


def times(first: str, second: str, divisor: int) -> str:
    """The product of two counts over a number, with their factors gathered where that is plain."""
    one, other = (
        re.fullmatch(r"(?:(\d+) \* )?([A-Za-z_]\w*(?:\*\*\d)?)", t) for t in (first, second)
    )
    if one and other:
        factor = Fraction(int(one[1] or 1) * int(other[1] or 1), divisor)
        text = f"{factor.numerator} * " * (factor.numerator > 1) + f"{one[2]} * {other[2]}"
        return text if factor.denominator == 1 else f"{text} // {factor.denominator}"
    return f"({first}) * ({second}) // {divisor}"


class Fitter:
    """Values come one for each run. The last run has every size at its largest. With two sizes the
    first has both at their least, which tells a product of them from a sum."""

    def __init__(self, runs: Sequence[dict[str, int]]) -> None:
        self.axes = [Axis(name, runs) for name in runs[-1]]
        self.names = " and ".join(f"'{axis.name}'" for axis in self.axes)

    def changing(self, values: Sequence[float]) -> list[Axis]:
        return [axis for axis in self.axes if len(set(axis.along(values))) > 1]

    def shared(self, values: Sequence[float]) -> float:
        """How far the two sizes multiply each other's effect: 0 for a sum, and 1 for a
        product. More for a product beside a fixed part."""
        one, other = (values[-1] - axis.along(values)[0] for axis in self.axes)
        beyond_sum = values[0] - (values[-1] - one - other)
        return beyond_sum * values[-1] / (one * other) if one * other > 0 else 1.0

    def count(self, values: Sequence[int]) -> int | str:
        parts = [axis.count(axis.along(values)) for axis in self.changing(values)]
        texts = [part for part in parts if isinstance(part, str)]
        if len(texts) < 2:
            return texts[0] if texts else values[-1]
        if self.shared(values) < 0.5:
            return f"({texts[0]}) + ({texts[1]}) - {values[-1]}"
        return times(texts[0], texts[1], values[-1])

    def trips(self, values: Sequence[float]) -> str | None:
        parts = [axis.trips(axis.along(values)) for axis in self.changing(values)]
        if not parts or None in parts:
            return None
        return parts[0] if len(parts) == 1 else f"({parts[0]}) * ({parts[1]}) / {values[-1]}"

    def line(self, lines: Sequence[str]) -> str:
        numbers = iter(zip(*([int(x) for x in NUMBER.findall(line)] for line in lines)))

        def fitted(match: re.Match[str]) -> str:
            text = str(self.count(next(numbers)))
            before, after = match.string[: match.start()], match.string[match.end() :]
            in_sum = re.search(r"[-+*/%] ?$", before) or re.match(r" [-+*/%]", after)
            return f"({text})" if in_sum and " " in text else text

        return NUMBER.sub(fitted, lines[-1])

    def memory(self, values: Sequence[int], powers: Sequence[float]) -> int | str:
        parts = [axis.memory(axis.along(values), power) for axis, power in zip(self.axes, powers)]
        texts, last = [part for part in parts if isinstance(part, str)], values[-1]
        if len(texts) < 2:
            return texts[0] if texts else last
        one, other = (f"({text} - {last})" for text in texts)
        one_by_other = max(0.0, self.shared(values)) / last
        return f"max(1, {last} + {one} + {other} + {one_by_other:.6g} * {one} * {other})"
