"""Traces each program on this machine, and scores the prediction for the machine that timed it.

An error is a factor, and a row without an answer is infinitely wrong. The columns:

median, p90, inside, width   of the GPU time, which is also the speed-up's error for somebody who
                             traces on the machine itself
opposite        of the rows measured beyond 1.5x either way, the share whose interval lies wholly
                on the wrong side of the measured CPU time
cpu_median      of the CPU time, carried over from this machine
memory_median   of needed_bytes, for PyTorch peaks above 200 MB
"""

from __future__ import annotations

import argparse
import csv
import json
import math
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CLEAR = 1.5
SMALLEST_PEAK = 2e8  # below it, the libraries' workspaces are most of the peak


def factor(ratio: float) -> float:
    return max(ratio, 1 / ratio)


@dataclass
class Case:
    name: str
    runtime: str
    clear: bool
    ratio: float = math.inf
    cpu: float = math.inf
    width: float = math.inf
    inside: bool = False
    opposite: bool = False
    memory: float | None = None


def ask(options: argparse.Namespace, folder: Path, row: dict[str, str], traces: Path) -> Any:
    job, machine = traces / f"{row['program']}-{row['size']}.json", folder / row["machine"]
    trace = ["trace", "--function", "run", "-o", job, "--", options.python]
    trace += [folder / f"{row['program']}.py", row["size"]]
    advise = [job, "--cpu", machine, "--gpu", machine, "--set", "threads=16", "--format", "json"]
    for arguments in [advise] if job.exists() else [trace, advise]:
        done = subprocess.run([options.gpuadvise, *arguments], capture_output=True, text=True)
        if done.returncode:
            print(f"{job.stem}: {' '.join(done.stderr.split())[-200:]}", file=sys.stderr)
            return None
    return json.loads(done.stdout)["results"][0]


def judge(row: dict[str, str], answer: Any) -> Case:
    cpu, gpu = float(row["cpu_seconds"]), float(row["gpu_seconds"])
    case = Case(f"{row['program']} {row['size']}", row["runtime"], factor(cpu / gpu) >= CLEAR)
    if answer:
        low, mid, high = (answer["gpu_seconds"][point] for point in ("low", "mid", "high"))
        case.ratio, case.width, case.inside = mid / gpu, high / low, low <= gpu <= high
        case.cpu = factor(answer["cpu_seconds"]["mid"] / cpu)
        case.opposite = low > cpu if gpu < cpu else high < cpu
        if case.runtime == "pytorch" and float(row["gpu_peak_bytes"]) > SMALLEST_PEAK:
            case.memory = answer["vram"]["needed_bytes"] / float(row["gpu_peak_bytes"])
    return case


def summarise(cases: list[Case]) -> dict[str, float | None]:
    errors = sorted(factor(case.ratio) for case in cases)
    clear = [case for case in cases if case.clear]
    memory = [factor(case.memory) for case in cases if case.memory]
    return {
        "rows": len(cases),
        "unanswered": errors.count(math.inf),
        "median": statistics.median(errors),
        "p90": errors[math.ceil(0.9 * len(errors)) - 1],
        "inside": statistics.fmean(case.inside for case in cases),
        "width": statistics.median(case.width for case in cases),
        "opposite": sum(case.opposite for case in clear) / max(1, len(clear)),
        "cpu_median": statistics.median(case.cpu for case in cases),
        "memory_median": statistics.median(memory) if memory else None,
    }


def main(options: argparse.Namespace) -> int:
    cases = []
    with tempfile.TemporaryDirectory() as scratch:
        traces = options.keep or Path(scratch)
        traces.mkdir(parents=True, exist_ok=True)
        for folder in options.sets:
            for row in csv.DictReader((folder / "timings.csv").read_text().splitlines()):
                named = not options.only or {row["program"], row["runtime"]} & set(options.only)
                if named and (not options.sizes or row["size"] in options.sizes):
                    cases.append(judge(row, ask(options, folder, row, traces)))
    if not cases:
        sys.exit("no row matches --only and --sizes")
    total = summarise(cases)
    if options.json:
        print(json.dumps(total))
        return 0
    print(f"{'':8}" + "".join(f"{key:>14}" for key in total))
    for name in [*sorted({case.runtime for case in cases}), "all"]:
        figures = summarise([case for case in cases if name in (case.runtime, "all")]).values()
        print(f"{name:8}" + "".join(f"{'-' if x is None else f'{x:.3g}':>14}" for x in figures))
    for case in sorted(cases, key=lambda case: -factor(case.ratio))[: options.worst]:
        memory = f", memory {case.memory:.2f}" if case.memory else ""
        print(f"{case.name}: predicted / measured {case.ratio:.2f}{memory}")
    return 0
