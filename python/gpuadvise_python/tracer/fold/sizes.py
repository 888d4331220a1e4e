"""Workloads traced at several values of one or two sizes, as one workload with those as params."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

from ..calls import bytes_in
from .formulas import Axis, Fitter
from .memory import Memory, operands_of
from .steps import Json

RARE = 0.2  # of the trips, such as those with a short last batch
UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
# Two times tell a power only where they stand clear of the noise.
LEAST_TIME = 1e-3  # seconds in all, at the larger size, to tell that work grows
CLEAR_TIME = 50e-3  # and to tell that it grows faster than the size
HIGHEST_POWER = 3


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
    return sum(map(bytes_in, operands_of(stage))) * share_of(stage)


def shape_in(array: Any) -> list[Any]:
    return array["shape"] if isinstance(array, dict) else array


def seconds_of(stage: Json, params: Json) -> float:
    """Of all its runs."""
    number, unit = stage["cpu_time"].split()
    runs = math.prod(params.get(trips, trips) for trips in stage.get("loops", []))
    return float(float(number) * UNITS[unit] * runs)


def host_power(axis: Axis, stages: list[Json], workloads: list[Json]) -> float:
    """Work without code grows by a whole power: that of its arrays, or else the measured one."""
    stages, workloads = axis.along(stages), axis.along(workloads)
    elements = [
        sum(math.prod(shape_in(workload["arrays"][name])) for name in names)
        for stage, workload in zip(stages, workloads)
        for names in [stage.get("reads", []) + stage.get("writes", [])]
    ]
    once = [seconds_of({"cpu_time": stage["cpu_time"]}, {}) for stage in stages]
    measured = round(axis.power(once) - 0.1)
    if measured > 0 and axis.power(elements) > 0:
        return axis.power(elements)
    total = seconds_of(stages[-1], workloads[-1]["params"])
    if total < LEAST_TIME or measured > HIGHEST_POWER:
        return 0
    return max(0, measured if total > CLEAR_TIME else min(measured, 1))


def host_time(fitter: Fitter, stages: list[Json], workloads: list[Json]) -> str:
    text, unit = stages[-1]["cpu_time"].split()
    for axis in fitter.axes:
        if power := host_power(axis, stages, workloads):
            text = axis.grown(text, power)
    return f"{text} {unit}"


def fit_stage(fitter: Fitter, stages: list[Json], workloads: list[Json], memory: Memory) -> None:
    stage = stages[-1]
    if "holds" in stage:
        stage["holds"] = memory.held_by(stages)
    if "code" not in stage:
        stage["cpu_time"] = host_time(fitter, stages, workloads)
    # A size that is rounded may not agree with that of a nested call, at other values of the param.
    for key in ("code", "unnested") if "code" in stage else ():
        code = [fitter.line(lines) for lines in zip(*(each[key] for each in stages))]
        roundings = ["ceil(", *(f"{axis.name} //" for axis in fitter.axes)]
        is_exact = not any(rounding in line for line in code for rounding in roundings)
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


def with_sizes(runs: Sequence[dict[str, int]], workloads: list[Json]) -> Json:
    """`runs` rise. The result is the last workload, with formulas in place of its numbers."""
    fitter, last = Fitter(runs), workloads[-1]
    notes: list[str] = []
    matched, others = matching(workloads)
    memory = Memory(fitter, matched)
    for stages in matched:
        fit_stage(fitter, stages, workloads, memory)
    for key in last["arrays"]:
        fit_array(fitter, [workload["arrays"].get(key) for workload in workloads])
    for key in last["params"]:
        trips = [workload["params"].get(key, 1) for workload in workloads]
        if len(set(trips)) > 1:
            last["params"][key] = fitter.trips(trips) or trips[-1]
            if not fitter.trips(trips):
                notes.append(
                    f"'{key}' was {' and '.join(map(str, trips))} at the traced sizes, which no "
                    f"simple formula gives. It stays at the last: set it along with {fitter.names}."
                )
    fitted = {stages[-1]["at"] for stages in matched}
    others = [stage for stage in others if stage["at"] not in fitted or share_of(stage) > RARE]
    fixed = sorted({stage["at"] for stage in others if "code" in stage})
    if fixed:
        notes.append(
            "These lines did not run the same calls at every size, so a part of their work does "
            f"not grow with {fitter.names}: {', '.join(fixed)}."
        )
    if not notes:  # which would already explain a time that does not follow
        last["least_time"] = seconds_of(workloads[0]["traced"], {})
    last["traced"]["notes"] += notes
    last["params"] = {**runs[-1], **last["params"]}
    return last
