"""A record's stages with their real times, and with the many shapes of a line put into bins."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

EXACT_SHAPES = 4  # of one line; more go into bins
BIN_WIDTH = 3.0
SMALL_CALL = 100e3  # bytes, below which the size of a call hardly changes its time on a GPU
ONE_TIME = 1e-3  # seconds by which a first run must exceed the others to count as start-up
HICCUP = 20e-3  # seconds, up to which one long gap is put down to the scheduler
GLUE = 10e-6  # seconds a trip, up to which plain Python is a part of the lines around it
TAP_COST = (0.7, 2.5)  # the least and the most that a tap costs, as a factor on its measured cost


@dataclass(eq=False)
class Step:
    """A stage of the workload to be. Its times are totals."""

    line: Json
    nest: int
    library: str
    host: bool
    label: str
    calls: list[Json]
    runs: int
    holds: int
    alive: dict[str, int]
    seconds: float = 0.0
    python: float = 0.0
    taps: float = 0.0
    reads: list[tuple[int, int]] = field(default_factory=list)  # position and flow
    writes: list[int] = field(default_factory=list)
    starts: dict[int, int] = field(default_factory=dict)  # the flows that it makes, by position

    @property
    def size(self) -> float:
        return sum(call["size"] + SMALL_CALL for call in self.calls)

    @property
    def time(self) -> float:
        return self.seconds + self.python


def steady(times: list[float], runs: int) -> tuple[float, float]:
    """The total of like runs without one-time costs and a hiccup, and the one-time costs."""
    total, first, longest = times
    if runs < 2:
        return total, 0.0
    rest, others = total - first, runs - 1
    if runs >= 8 and longest > 4 * rest / others:
        rest = (rest - longest) * others / (others - 1)
    usual = rest / others
    if first > 3 * usual:
        return usual * runs, first - usual if first - usual > ONE_TIME else 0.0
    return first + rest, 0.0


def steps_of(record: Json) -> tuple[list[Step], float]:
    """With the one-time costs that the first runs had."""
    steps, one_time = [], 0.0
    for stage in record["stages"]:
        calls = [record["calls"][index] for index in stage["calls"]]
        keys = ("line", "nest", "library", "host", "label", "holds", "alive")
        facts = {key: stage[key] for key in keys}
        step = Step(calls=calls, runs=max(1, stage["runs"]), **facts)
        step.reads, step.writes = [(at, flow) for at, flow in stage["reads"]], stage["writes"]
        step.starts, step.taps = dict(stage["starts"]), stage["taps"]
        step.seconds, step.python = stage["seconds"][0], stage["python"][0]
        if calls:
            step.seconds, first = steady(stage["seconds"], step.runs)
            step.python = steady(stage["python"], step.runs)[0]
            one_time += first
        elif not step.label:
            longest = max(stage["python"][1:])
            passes = max(step.runs, record["nests"][step.nest]["trips"])
            if passes >= 8 and longest < HICCUP:
                step.python -= longest
        steps.append(step)
    return steps, one_time


def set_times(steps: list[Step], tap_cost: float, measured: float | None) -> float:
    """Takes the taps' cost out of the plain Python, and scales all times to sum to `measured`.

    Gives the factor. The traced run tells only the shares: even its operations are slower.
    """
    operations = sum(step.seconds for step in steps)

    def python_at(factor: float) -> list[float]:
        return [max(0.1 * s.python, s.python - factor * tap_cost * s.taps) for s in steps]

    low, high = TAP_COST
    if measured is not None:
        for _ in range(12):
            middle = (low + high) / 2
            too_long = operations + sum(python_at(middle)) > measured
            low, high = (middle, high) if too_long else (low, middle)
    for step, python in zip(steps, python_at((low + high) / 2)):
        step.python = python
    total = sum(step.time for step in steps)
    scale = measured / total if measured is not None and total > 0 else 1.0
    for step in steps:
        step.seconds *= scale
        step.python *= scale
    return scale


def binned(steps: list[Step]) -> tuple[list[Step], list[tuple[int, int]]]:
    """Also gives the pairs of flows that have become one, with the one to keep first."""
    families: dict[object, list[Step]] = {}
    for step in steps:
        names = frozenset(call["name"] for call in step.calls)
        key = (step.line["file"], step.line["number"], step.nest, step.host, step.label, names)
        families.setdefault(key, []).append(step)
    order = {step: position for position, step in enumerate(steps)}
    kept: list[Step] = []
    same: list[tuple[int, int]] = []
    for family in families.values():
        for members in bins_of(family):
            typical = merged(members, same)
            order[typical] = min(order[member] for member in members)
            kept.append(typical)
    return sorted(kept, key=order.__getitem__), same


def bins_of(family: list[Step]) -> list[list[Step]]:
    if len(family) <= EXACT_SHAPES:
        return [[step] for step in family]
    bins: list[list[Step]] = []
    for step in sorted(family, key=lambda step: -step.size):
        if not bins or bins[-1][0].size > BIN_WIDTH * step.size:
            bins.append([])
        bins[-1].append(step)
    return bins


def merged(members: list[Step], same: list[tuple[int, int]]) -> Step:
    """The member that is nearest the mean size, standing for them all."""
    mean = sum(step.size * step.runs for step in members) / sum(step.runs for step in members)
    typical = min(members, key=lambda step: abs(step.size - mean))
    for step in members:
        if step is not typical:
            absorb(typical, step)
            typical.runs += step.runs
            for position, flow in step.starts.items():
                if position >= 0:
                    same.append((typical.starts.setdefault(position, flow), flow))
    return typical


def absorb(step: Step, other: Step) -> None:
    step.seconds += other.seconds
    step.python += other.python
    step.holds = max(step.holds, other.holds)
    step.reads = step.reads + other.reads
    step.writes = step.writes + other.writes


def out_of_plain_loops(steps: list[Step], record: Json) -> list[Step]:
    """A loop with no array code in it is one piece of host work, however many trips it makes."""
    nests, with_code = record["nests"], set()
    for step in steps:
        nest = step.nest if step.calls or step.reads or step.writes else None
        while nest is not None:
            with_code.add(nest)
            nest = nests[nest]["outer"]
    kept: dict[object, Step] = {}
    for step in steps:
        if step.calls or step.reads or step.writes:
            kept[step] = step
            continue
        while step.nest not in with_code and nests[step.nest]["outer"] is not None:
            step.nest = nests[step.nest]["outer"]
        outermost = nests[step.nest]["outer"] is None
        step.runs = max(1, record["entered"] if outermost else nests[step.nest]["trips"])
        first = kept.setdefault(
            (step.line["file"], step.line["number"], step.nest, step.label), step
        )
        if first is not step:
            absorb(first, step)
    return list(kept.values())


def without_slight_host_work(steps: list[Step], share: float = 0.01) -> list[Step]:
    """Host work that forces no copy and takes little time becomes a neighbour's Python time."""
    least = share * sum(step.time for step in steps)
    with_code = {step.nest for step in steps if not step.host}

    def matters(step: Step) -> bool:
        is_glue = step.nest in with_code and step.time < GLUE * step.runs and not step.calls
        return step.time >= least > 0 and not is_glue

    kept = [step for step in steps if not step.host or step.reads or step.writes or matters(step)]
    if not kept:
        return steps[:1]
    order = {step: position for position, step in enumerate(steps)}
    for step in [step for step in steps if step not in kept]:
        alike = [other for other in kept if other.nest == step.nest] or kept
        min(alike, key=lambda other: abs(order[other] - order[step] - 0.1)).python += step.time
    return kept
