"""The record of one run, as JSON: all that the recorder saw, with nothing folded away."""

from __future__ import annotations

import json
import operator
import os
import sys
from time import perf_counter
from typing import Any

from .calls import Call, Flow, type_text
from .clock import CORES
from .places import Line, Nest
from .recorder import Recorder
from .regions import Region
from .sites import Site
from .stages import Stage, Times


class Numbering(dict[Any, int]):
    def __missing__(self, key: object) -> int:
        self[key] = len(self)
        return self[key]


def tap_cost(recorder: Recorder) -> float:
    """What one tap adds to plain Python, in seconds."""
    line = recorder.places.nowhere
    site = Site(Region(recorder, line, None), line, "+", operator.add)
    best = 1.0
    for _ in range(5):
        began = perf_counter()
        for count in range(500):
            site.binary(count, 1)
        best = min(best, (perf_counter() - began) / 500)
    return best


def times_json(times: Times) -> list[float]:
    return [times.total, max(0.0, times.first), times.longest]


def line_json(line: Line) -> dict[str, Any]:
    return {"file": line.file, "number": line.number, "text": line.text, "makes": line.makes}


def alive_json(line: Line) -> dict[str, int]:
    """Bytes by the type of the array, with an empty text for the library's own."""
    alive = {"": line.scratch}
    for buffer in line.alive:
        text = type_text(buffer.dtype, buffer.shape)
        alive[text] = alive.get(text, 0) + buffer.nbytes
    return alive


def to_check(call: Call, library: str) -> dict[str, Any]:
    code = call.template.format(*call.operands) if call.checked else ""
    return {
        "code": code,
        "result": call.result,
        "library": library,
        "varies": call.share is not None,
    }


def flow_json(flow: Flow) -> dict[str, Any]:
    return {**vars(flow), "shape": [int(size) for size in flow.shape]}


def nest_json(nest: Nest, nests: Numbering) -> dict[str, Any]:
    if nest.outer is None or nest.loop is None:
        return {"outer": None, "trips": 1}
    return {
        "outer": nests[nest.outer],
        "trips": nest.trips,
        "name": nest.loop.name,
        "line": line_json(nest.loop.line),
    }


def threads_used() -> dict[str, int]:
    """By runtime, where the program or its environment has set a limit. XLA heeds none."""
    names = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS")
    limits = [int(text) for name in names if (text := os.environ.get(name, "")).isdecimal()]
    threads = {"numpy": limits[0]} if limits else {}
    # PyTorch's own choice is one for each core, which is no limit on another machine.
    torch = getattr(sys.modules.get("torch"), "get_num_threads", None)
    if torch and (limits or torch() < CORES // 2 or torch() == 1 < CORES):
        threads["pytorch"] = torch()
    return threads


def write_record(path: str, recorder: Recorder, part: Any, modules: Any, stopped: bool) -> None:
    for sampler in recorder.samplers:
        sampler.scale_up()
    calls, flows, nests = Numbering(), Numbering(), Numbering()
    libraries: dict[Call, str] = {}

    def stage_json(stage: Stage) -> dict[str, Any]:
        chain = [stage.nest]
        while chain[-1].outer is not None:
            chain.append(chain[-1].outer)
        libraries.update(dict.fromkeys(stage.calls, stage.library))
        return {
            "line": line_json(stage.line),
            "nest": [nests[nest] for nest in reversed(chain)][-1],
            "library": stage.library,
            "host": stage.host,
            "label": stage.label,
            "calls": [calls[call] for call in stage.calls],
            "runs": stage.runs,
            "seconds": times_json(stage.seconds),
            "python": times_json(stage.python),
            "taps": stage.taps,
            "holds": stage.holds,
            "alive": alive_json(stage.line),
            "reads": [[position, flows[flow]] for position, flow in list(stage.reads)],
            "writes": [flows[flow] for flow in list(stage.writes)],
            "starts": [[position, flows[flow]] for position, flow in list(stage.flows.items())],
        }

    stages = [stage_json(stage) for stage in list(recorder.ordered)]
    summary = {
        "python": sys.executable,
        "entered": part.calls,
        "is_generator": part.is_generator,
        "stopped": stopped,
        "seconds": part.seconds,
        "start_up": recorder.start_up_seconds,
        "defined": modules.defined,
        "found": modules.found,
    }
    record = summary | {
        "forks": part.forks,
        "threads": threads_used(),
        "to_children": sorted(recorder.to_children),
        "main": modules.main,
        "modules": [path for path in recorder.places.modules if modules.is_mine("", path)],
        "notes": list(recorder.notes),
        "tap_cost": tap_cost(recorder),
        "stages": stages,
        "calls": [vars(call) for call in calls],
        "flows": [flow_json(flow) for flow in flows],
        "nests": [nest_json(nest, nests) for nest in list(nests)],
    }
    write_json(path, record)
    # This is all that the command reads. It comes last, so it also says that the record is whole.
    write_json(f"{path}.summary", summary | {"calls": [to_check(c, libraries[c]) for c in calls]})


def write_json(path: str, value: object) -> None:
    with open(path + ".part", "w", encoding="utf-8") as file:
        json.dump(value, file, default=float)
    os.replace(path + ".part", path)
