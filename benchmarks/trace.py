"""Measures what tracing costs and how much it accounts for, for the last section of docs/trace.md.

    python benchmarks/trace.py build/gpuadvise [--sizes small medium] [--only NAME] [--keep DIR]

Run it with a Python that has NumPy, SciPy, PyTorch and JAX, on an idle machine.
"""

from __future__ import annotations

import argparse
import json
import math
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

PROGRAMS = Path(__file__).resolve().parent.parent / "measurements" / "programs"
UNITS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1, "min": 60}
HEADER = """\
| library | runs | slow-down: median, 90th percentile | accounted for: median, least | \
stages: median, most |
|---|---|---|---|---|"""


class Case(NamedTuple):
    runtime: str
    slow_down: float
    accounted: float
    stages: int


def trace(program: Path, command: list[str], job: Path, *options: str) -> Case:
    words = [str(program), "trace", *options, "--force", "-o", str(job), "--gpu", "L4"]
    done = subprocess.run([*words, "--", *command], capture_output=True, text=True, check=True)
    traced, plain = (
        float(number.replace(",", "")) * UNITS[unit]
        for number, unit in re.findall(r"(?m)^ +took ([\d.,]+) (\S+)", done.stderr)
    )
    workload = json.loads(job.read_text())
    accounted = float(workload["traced"]["accounted"].rstrip("%"))
    return Case(workload["runtime"], traced / plain, accounted, len(workload["stages"]))


def row(runtime: str, cases: list[Case]) -> str:
    slow = sorted(case.slow_down for case in cases)
    accounted, stages = [case.accounted for case in cases], [case.stages for case in cases]
    return (
        f"| {runtime} | {len(cases)} | {statistics.median(slow):.1f}, "
        f"{slow[math.ceil(0.9 * len(slow)) - 1]:.1f} | {statistics.median(accounted):.0f}%, "
        f"{min(accounted):.0f}% | {statistics.median(stages):.0f}, {max(stages)} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--sizes", nargs="+", default=["small", "medium", "large"])
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these programs")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the traces here")
    options = parser.parse_args()
    program = options.program.resolve()
    scripts = [path for path in sorted(PROGRAMS.glob("*.py")) if "\nSIZES = " in path.read_text()]
    scripts = [path for path in scripts if not options.only or path.stem in options.only]
    cases: dict[str, list[Case]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for script in scripts:
            for size in options.sizes:
                job = (options.keep or Path(scratch)) / f"{script.stem}-{size}.json"
                case = trace(program, [sys.executable, str(script), size], job, "--function", "run")
                print(job.stem, case, file=sys.stderr)
                cases.setdefault(case.runtime, []).append(case)
    print(HEADER)
    for runtime, group in cases.items():
        print(row(runtime, group))


if __name__ == "__main__":
    main()
