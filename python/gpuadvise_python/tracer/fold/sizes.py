"""Workloads traced at several values of one size, as one workload with that size as a param."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from ..calls import TYPE, bytes_in
from .steps import Json

NUMBER = re.compile(r"""(?<![\w.'"])\d+(?![\w.'"])""")
OFFSETS = (0, -1, 1, -2, 2, -3, 3, -4, 4)
RARE = 0.2  # of the trips, such as those with a short last batch
UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}


def plus(text: str, offset: int) -> str:
    return f"{text} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else text


class Fitter:
    def __init__(self, name: str, sizes: Sequence[int]) -> None:
        self.name, self.sizes = name, sizes
        self.known: dict[tuple[float, ...], str | None] = {}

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

    def grown(self, value: float, power: float) -> str:
        ratio = f"{self.name} / {self.sizes[-1]}"
        return f"{value:.12g} * {ratio}" if power == 1 else f"{value:.12g} * ({ratio})**{power:g}"

    def count(self, values: Sequence[int]) -> int | str:
        if len(set(values)) == 1:
            return values[-1]
        exact, power = self.exact(values), self.power(values)
        return exact or (f"ceil({self.grown(values[-1], power)})" if power > 0 else values[-1])

    def line(self, lines: Sequence[str]) -> str:
        numbers = iter(zip(*([int(x) for x in NUMBER.findall(line)] for line in lines)))

        def fitted(match: re.Match[str]) -> str:
            text = str(self.count(next(numbers)))
            before, after = match.string[: match.start()], match.string[match.end() :]
            in_sum = re.search(r"[-+*/%] ?$", before) or re.match(r" [-+*/%]", after)
            return f"({text})" if in_sum and " " in text else text

        return NUMBER.sub(fitted, lines[-1])

    def memory(self, values: Sequence[int], power: float) -> int | str:
        """A fixed part, and one that grows as the largest arrays do."""
        if power <= 0 or values[-1] <= values[-2]:
            return values[-1]
        growing = (values[-1] - values[-2]) / (1 - (self.sizes[-2] / self.sizes[-1]) ** power)
        if growing >= 0.98 * values[-1]:
            return self.grown(values[-1], max(power, self.power(values)))
        return f"{values[-1] - round(growing)} + {self.grown(round(growing), power)}"


def matching(workloads: list[Json]) -> tuple[list[list[Json]], list[Json]]:
    """The stages that are the same at every size but for their numbers, and the last's others."""
    tables: list[dict[object, list[Json]]] = [{} for _ in workloads]
    for workload, table in zip(workloads, tables):
        for stage in workload["stages"]:
            code = tuple(re.sub(r"\b\d[\d.e-]*", "#", line) for line in stage.get("code", []))
            table.setdefault((stage["name"], code), []).append(stage)
    matched: list[list[Json]] = []
    others: list[Json] = []
    for key in tables[-1]:
        versions = [table.get(key, []) for table in tables]
        if len(set(map(len, versions))) > 1:  # as when only one size has a short last batch
            versions = [sorted(version, key=work_of, reverse=True) for version in versions]
        matched += map(list, zip(*versions))
        others += versions[-1][min(map(len, versions)) :]
    return matched, others


def share_of(stage: Json) -> float:
    """Of its loop's trips, on which it runs."""
    return math.prod(trips for trips in stage.get("loops", []) if not isinstance(trips, str))


def work_of(stage: Json) -> float:
    return sum(operand_bytes(stage)) * share_of(stage)


def shape_in(array: Any) -> list[Any]:
    return array["shape"] if isinstance(array, dict) else array


def operand_bytes(stage: Json) -> list[int]:
    return [bytes_in(match[0]) for match in TYPE.finditer(" ".join(stage.get("unnested", [])))]


def memory_growth(fitter: Fitter, matched: list[list[Json]]) -> float:
    """The highest power among the operands that grow much. Weights do not grow with a batch."""
    operands = [sizes for stages in matched for sizes in zip(*map(operand_bytes, stages))]
    most = max((sizes[-1] - sizes[0] for sizes in operands), default=0)
    growing = [sizes for sizes in operands if sizes[-1] - sizes[0] >= most / 10 > 0]
    return max(map(fitter.power, growing), default=0)


def host_time(fitter: Fitter, stages: list[Json], workloads: list[Json]) -> str:
    """Work without code grows by a whole power: that of its arrays, or else the measured one."""
    elements = [
        sum(math.prod(shape_in(workload["arrays"][name])) for name in names)
        for stage, workload in zip(stages, workloads)
        for names in [stage.get("reads", []) + stage.get("writes", [])]
    ]
    times = [float(t.split()[0]) * UNITS[t.split()[1]] for t in (s["cpu_time"] for s in stages)]
    measured = max(0, round(fitter.power(times) - 0.1))
    power = fitter.power(elements) if measured and fitter.power(elements) > 0 else measured
    number, unit = stages[-1]["cpu_time"].split()
    return f"{fitter.grown(float(number), power)} {unit}" if power else stages[-1]["cpu_time"]


def fit_stage(fitter: Fitter, stages: list[Json], workloads: list[Json], growth: float) -> None:
    stage = stages[-1]
    if "holds" in stage:
        stage["holds"] = fitter.memory([each.get("holds", 1) for each in stages], growth)
    if "code" not in stage:
        stage["cpu_time"] = host_time(fitter, stages, workloads)
    # A size that is rounded may not agree with that of a nested call, at other values of the param.
    for key in ("code", "unnested") if "code" in stage else ():
        code = [fitter.line(lines) for lines in zip(*(each[key] for each in stages))]
        is_exact = not any("ceil(" in line or f"{fitter.name} //" in line for line in code)
        if is_exact or key == "unnested":
            stage["code"] = code
            break
    ends = [(each.get("loops") or [1])[-1] for each in stages]
    if "loops" in stage and len(set(ends)) > 1 and not any(isinstance(end, str) for end in ends):
        stage["loops"][-1] = fitter.trips(ends) or ends[-1]


def fit_array(fitter: Fitter, versions: list[Any]) -> None:
    if None in versions or len({len(shape_in(version)) for version in versions}) > 1:
        return
    if all(isinstance(version, dict) and "nonzeros" in version for version in versions):
        versions[-1]["nonzeros"] = fitter.count([version["nonzeros"] for version in versions])
    shape_in(versions[-1])[:] = [fitter.count(axis) for axis in zip(*map(shape_in, versions))]


def with_size(name: str, sizes: Sequence[int], workloads: list[Json]) -> Json:
    """`sizes` rise. The result is the last workload, with formulas in place of its numbers."""
    fitter, last = Fitter(name, sizes), workloads[-1]
    notes = last["traced"]["notes"]
    matched, others = matching(workloads)
    growth = memory_growth(fitter, matched)
    for stages in matched:
        fit_stage(fitter, stages, workloads, growth)
    for key in last["arrays"]:
        fit_array(fitter, [workload["arrays"].get(key) for workload in workloads])
    for key in last["params"]:
        trips = [workload["params"].get(key, 1) for workload in workloads]
        if len(set(trips)) > 1:
            last["params"][key] = fitter.trips(trips) or trips[-1]
            if not fitter.trips(trips):
                notes.append(
                    f"'{key}' was {' and '.join(map(str, trips))} at the traced sizes, which no "
                    f"simple formula gives. It stays at the last: set it along with '{name}'."
                )
    fitted = {stages[-1]["at"] for stages in matched}
    others = [stage for stage in others if stage["at"] not in fitted or share_of(stage) > RARE]
    fixed = sorted({stage["at"] for stage in others if "code" in stage})
    if fixed:
        notes.append(
            "These lines did not run the same calls at every size, so a part of their work does "
            f"not grow with '{name}': {', '.join(fixed)}."
        )
    last["params"] = {name: sizes[-1], **last["params"]}
    return last
