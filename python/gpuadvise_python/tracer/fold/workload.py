"""One traced run, and the plain run beside it, as the keys of a workload."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable

from .arrays import array_json, connect, name_arrays
from .code import lines_of, shortened
from .names import Names
from .steps import (
    Json,
    Step,
    binned,
    out_of_plain_loops,
    set_times,
    steps_of,
    without_slight_host_work,
)
from .twins import twin_notes

LONGEST_SOURCE = 120
UNLIKE = 4.0  # the factor between the two runs' times beyond which they did different work


def rounded(value: float, digits: int) -> float | int:
    if value >= 10**digits or abs(value - round(value)) < 1e-9 * value:
        return round(value)
    value = float(f"{value:.{digits}g}")
    return int(value) if value.is_integer() else value


def time_text(seconds: float) -> str:
    if seconds < 1e-9:
        return "1 ns"
    units = ((1.0, "s"), (1e-3, "ms"), (1e-6, "us"), (1e-9, "ns"))
    scale, unit = next(pair for pair in units if seconds >= pair[0])
    return f"{rounded(seconds / scale, 3)} {unit}"


class Loops:
    """A param for the trips of each loop."""

    def __init__(self, record: Json, names: Names) -> None:
        self.nests, self.names = record["nests"], names
        self.params: Json = {}
        self.named: dict[object, str] = {}
        self.entered = max(1, record["entered"])
        self.known: dict[int, tuple[list[str], float]] = {}

    def param(self, wanted: str, where: object, trips: float) -> str:
        if (where, trips) not in self.named:
            self.named[where, trips] = name = self.names.fresh(wanted)
            self.params[name] = trips
        return self.named[where, trips]

    def of_nest(self, index: int) -> tuple[list[str], float]:
        """Its loops, and how often its body ran."""
        if index not in self.known:
            nest = self.nests[index]
            loops: list[str]
            if nest["outer"] is None:
                loops, outside, passes = [], 1.0, self.entered
                wanted, where = "calls", None
            else:
                loops, outside = self.of_nest(nest["outer"])
                passes, line = nest["trips"] or outside, nest["line"]
                wanted, where = nest["name"] or f"trips_{line['number']}", tuple(line.values())
            trips = rounded(passes / outside, 4)
            if trips != 1:
                loops = [*loops, self.param(wanted, where, trips)]
            self.known[index] = loops, passes
        return self.known[index]

    def of_step(self, step: Step) -> list[str | float]:
        loops, passes = self.of_nest(step.nest)
        share = rounded(step.runs / passes, 3)
        return [*loops] if share == 1 else [*loops, share]


class Fold:
    def __init__(self, traced: Json, plain: Json | None, sizes: Iterable[str] = ()) -> None:
        self.record, self.names = traced, Names(*sizes)
        self.notes = list(dict.fromkeys(traced["notes"] + (plain["notes"] if plain else [])))
        steps = self.timed_steps(plain)
        self.runtime = runtime_of(steps)
        for step in steps:
            step.host = step.host or (step.library == "numpy" and self.runtime != "numpy")
        steps, same = binned(steps)
        self.flows = connect(steps, traced, same)
        self.accounted = self.share_accounted(steps)
        self.notes += twin_notes(steps)
        self.steps = without_slight_host_work(out_of_plain_loops(steps, traced))
        self.loops = Loops(traced, self.names)
        self.trips = [self.loops.of_step(step) for step in self.steps]
        self.array_names = name_arrays(self.steps, self.flows, self.names)
        self.arrays = {name: array_json(self.flows[f]) for f, name in self.array_names.items()}

    def timed_steps(self, plain: Json | None) -> list[Step]:
        steps, one_time = steps_of(self.record)
        seen = sum(step.seconds for step in steps) + one_time
        measured = None
        if plain is not None and not plain["stopped"]:
            measured = max(plain["seconds"] - plain["start_up"], 1e-9)
            whole = self.record["seconds"] - self.record["start_up"]
            if max(seen, measured) > 0.1 and not seen / UNLIKE < measured < whole * UNLIKE:
                self.notes.append(
                    f"The plain run took {time_text(measured)} and the traced one "
                    f"{time_text(whole)}, so they did different work, as when a result is cached. "
                    "The times are those of the traced run."
                )
                measured = None
        self.start_up = (plain if plain and measured else self.record)["start_up"]
        if measured is not None:
            # The plain run paid for first calls too, in about the same share.
            first = measured * one_time / max(one_time + sum(step.time for step in steps), 1e-9)
            measured, one_time = measured - first, first
        set_times(steps, self.record["tap_cost"], measured)
        self.start_up += one_time
        self.seconds = sum(step.time for step in steps)
        return steps

    def share_accounted(self, steps: list[Step]) -> float:
        unseen = sum(step.time for step in steps if step.label in self.record["to_children"])
        if self.record["forks"] or unseen > 0.01 * self.seconds:
            self.notes.append(
                "The program started other processes, whose work was not seen: the wait for them "
                "counts as time on the host. Trace it with one worker to see that work."
            )
        if self.record["forks"]:  # it may also wait for them in a loop over their results
            unseen += sum(step.time for step in steps if not step.calls and not step.label)
        for step in steps:
            if step.calls and not step.host:
                refused = sum(call["size"] + 1 for call in step.calls if call.get("refused"))
                unseen += step.seconds * refused / sum(call["size"] + 1 for call in step.calls)
        return max(0.0, 1 - unseen / self.seconds) if self.seconds else 1.0

    def at(self, line: Json) -> str:
        """The file is named from the main program's folder, or else by its last parts."""
        path = line["file"] or self.record["main"]
        name = os.path.relpath(
            os.path.realpath(path), os.path.dirname(os.path.realpath(self.record["main"]))
        )
        if name.startswith(".."):
            name = "/".join(os.path.realpath(path).split(os.sep)[-2:])
        return f"{name}:{max(1, line['number'])}"

    def stage_json(self, step: Step, loops: list[str | float]) -> Json:
        at, text = self.at(step.line), step.line["text"]
        stage: Json = {"name": f"{at} {step.label}".strip(), "at": at}
        if text:
            text = re.sub(r"""(?<=["'])/(?:[^/"'\s]+/)+""", ".../", text)  # no absolute paths
            stage["source"] = (
                text if len(text) <= LONGEST_SOURCE else text[:LONGEST_SOURCE] + " ..."
            )
        if loops:
            stage["loops"] = loops
        if step.host:
            stage["on"] = "host"
        if step.host and step.calls and step.library != self.runtime:
            stage["runtime"] = step.library
        if step.calls:
            stage["code"] = lines_of(step.calls, nest=True)
            stage["unnested"] = lines_of(step.calls, nest=False)
            shares = [c["share"] for c in step.calls if c["waits"] and c["share"] is not None]
            if shares:
                stage["share"] = rounded(max(shares[0], 1e-6), 2)
        for key, flows in (("reads", [flow for _, flow in step.reads]), ("writes", step.writes)):
            if flows:
                stage[key] = [self.array_names[flow] for flow in flows]
        stage["cpu_time"] = time_text(step.time / step.runs)
        if step.calls and not step.host:
            stage["python_time"] = time_text(step.python / step.runs)
            stage["holds"] = max(1, step.holds)
            stage["alive"] = step.alive
        return stage

    def as_json(self) -> Json:
        stages = [self.stage_json(step, loops) for step, loops in zip(self.steps, self.trips)]
        outputs = [name for flow, name in self.array_names.items() if self.flows[flow]["returned"]]
        # A module with only constants in it decides the sizes, so it counts too.
        files = {self.record["main"], *self.record["modules"], *self.record["found"]}
        files |= {stage["line"]["file"] for stage in self.record["stages"]}
        threads = self.record["threads"].get(self.runtime)
        return {
            **({"threads": threads} if threads else {}),
            "runtime": self.runtime,
            "params": self.loops.params,
            "arrays": self.arrays,
            "stages": stages,
            "outputs": outputs,
            "traced": {
                "stopped": self.record["stopped"],
                "cpu_time": time_text(self.seconds),
                "start_up": time_text(self.start_up) if self.start_up > 1e-4 else 0,
                "accounted": f"{math.floor(100 * self.accounted + 0.5)}%",
                "sources": sorted(filter(os.path.isfile, files)),
                "notes": self.notes,
            },
        }


def finished(workload: Json) -> Json:
    for stage in workload["stages"]:
        stage.pop("alive", None)
        if stage.pop("unnested", None):
            stage["code"] = shortened(stage["code"])
    return workload


def runtime_of(steps: list[Step]) -> str:
    """NumPy code stays on the host in a program that also uses PyTorch or JAX."""
    times = {"numpy": 0.0}
    for step in steps:
        if step.library in ("pytorch", "jax") and not step.host:
            times[step.library] = times.get(step.library, 1e-12) + step.seconds
    return max(times, key=times.__getitem__)
