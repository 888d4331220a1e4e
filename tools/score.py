#!/usr/bin/env python3
"""Scores gpuadvise against measured timings.

    score.py PATH/TO/gpuadvise [TIMINGS.csv ...] [--by COLUMN] [--worst N] [--json]

Workload paths in a timings file are relative to it.
An error is a factor: 1.25 means 25% too high or 20% too low.
A case that gets no answer counts as infinitely wrong. The columns:

    median, p90             error of speedup.mid
    cpu_median, gpu_median  error of each side's time
    coverage, width         share of measurements inside the interval; its median high / low
    interval                mean Winkler score of the interval on a log scale: lower is better,
                            and both misses and width cost
    right, wrong            among cases measured above 1.5x or below 1/1.5x: share given the
                            right verdict, and the opposite one
"""

import argparse
import csv
import json
import math
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Row = dict[str, str]

CLEAR = 1.5  # a measured speed-up beyond this factor, either way, has one right decision
MISS_WEIGHT = 10  # the Winkler score's 2 / alpha for an 80% interval
REFERENCE = Path(__file__).resolve().parents[1] / "measurements" / "reference" / "timings.csv"
# The key under which the short, string form of a setting stands in its object form.
NAME_KEYS = {"cpu": "profile", "gpu": "profile", "transfer": "pattern"}


@dataclass(frozen=True)
class Case:
    """One row beside the program's answer. The defaults describe a row that got none."""

    row: Row
    measured: float
    answered: bool = False
    mid: float = math.nan
    speedup: float = math.inf
    cpu: float = math.inf
    gpu: float = math.inf
    inside: bool = False
    width: float = math.inf
    interval: float = math.inf
    right: bool = False
    wrong: bool = False


def merge_extra(spec: Json, extra: Json) -> None:
    """Merges a row's `extra` into a workload, keeping a named profile or pattern."""
    for key, value in extra.items():
        old = spec.get(key)
        if isinstance(old, str) and key in NAME_KEYS:
            old = {NAME_KEYS[key]: old}
        spec[key] = old | value if isinstance(old, dict) and isinstance(value, dict) else value


def workload_of(row: Row) -> Json:
    """The complete workload of one row: its file with the row's sizes, hardware and pattern."""
    spec: Json = json.loads(Path(row["folder"], row["workload"]).read_text(encoding="utf-8"))
    spec.pop("name", None)
    spec.pop("description", None)
    for pair in row.get("set", "").split():
        name, value = pair.split("=")
        spec["params"][name] = json.loads(value)
    spec.update({key: row[key] for key in ("precision", "runtime", "cpu", "gpu") if row.get(key)})
    spec.update({key: int(row[key]) for key in ("workers", "threads") if row.get(key)})
    if row.get("sockets"):
        spec["cpu"] = {"profile": spec["cpu"], "sockets": int(row["sockets"])}
    if row.get("transfer"):
        pattern, _, pinned = row["transfer"].partition("+")
        spec["transfer"] = {"pattern": pattern, "pinned": True} if pinned else pattern
    merge_extra(spec, json.loads(row.get("extra") or "{}"))
    return spec


def ask(program: str, row: Row) -> Json | None:
    """The program's first result for a row, or None where it refuses the workload."""
    with tempfile.NamedTemporaryFile("w", suffix=".json", encoding="utf-8") as file:
        json.dump(workload_of(row), file)
        file.flush()
        command = [program, file.name, "--format", "json"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    if done.returncode != 0:
        return None
    result: Json = json.loads(done.stdout)["results"][0]
    return result


def factor(predicted: float, measured: float) -> float:
    """The larger of the two ratios."""
    return max(predicted / measured, measured / predicted) if predicted > 0 else math.inf


def judge(row: Row, answer: Json | None) -> Case:
    """Compares one answer with its measurement."""
    cpu, gpu = float(row["cpu_seconds"]), float(row["gpu_seconds"])
    measured = cpu / gpu
    if answer is None:
        return Case(row, measured)
    band, kind = answer["speedup"], answer["verdict"]["kind"]
    miss = max(0, math.log(band["low"] / measured), math.log(measured / band["high"]))
    wanted, opposite = ("gpu", "cpu-only") if measured > 1 else ("cpu-only", "gpu")
    return Case(
        row,
        measured,
        answered=True,
        mid=band["mid"],
        speedup=factor(band["mid"], measured),
        cpu=factor(answer["cpu_seconds"]["mid"], cpu),
        gpu=factor(answer["gpu_seconds"]["mid"], gpu),
        inside=band["low"] <= measured <= band["high"],
        width=factor(band["low"], band["high"]),
        interval=math.log(band["high"] / band["low"]) + MISS_WEIGHT * miss,
        right=kind == wanted,
        wrong=kind == opposite,
    )


def quantile(values: Iterable[float], share: float) -> float:
    """The value at that share of the sorted list, without interpolation."""
    ordered = sorted(values)
    return ordered[min(len(ordered) - 1, int(share * len(ordered)))]


def summarise(cases: Sequence[Case]) -> dict[str, float]:
    """The columns of the table for one group."""
    clear = [case for case in cases if factor(case.measured, 1) >= CLEAR]
    return {
        "cases": len(cases),
        "unanswered": sum(not case.answered for case in cases),
        "median": quantile((case.speedup for case in cases), 0.5),
        "p90": quantile((case.speedup for case in cases), 0.9),
        "cpu_median": quantile((case.cpu for case in cases), 0.5),
        "gpu_median": quantile((case.gpu for case in cases), 0.5),
        "coverage": sum(case.inside for case in cases) / len(cases),
        "width": quantile((case.width for case in cases), 0.5),
        "interval": sum(case.interval for case in cases) / len(cases),
        "right": sum(case.right for case in clear) / max(1, len(clear)),
        "wrong": sum(case.wrong for case in clear) / max(1, len(clear)),
    }


def load(paths: Iterable[Path]) -> list[Row]:
    """The rows of several timings files, each with the folder that its workload is relative to."""
    rows: list[Row] = []
    for path in paths:
        with path.open(encoding="utf-8", newline="") as file:
            rows += [{**row, "folder": str(path.parent)} for row in csv.DictReader(file)]
    return rows


def report(cases: Sequence[Case], by: str, worst: int) -> None:
    """Prints a line for each value of the column `by`, then the worst misses."""
    groups: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        groups[case.row.get(by, "")].append(case)
    table = [(name, summarise(groups[name])) for name in sorted(groups)]
    table.append(("all", summarise(cases)))
    print(f"{by:42}" + "".join(f"{key:>11}" for key in table[0][1]))
    for name, figures in table:
        cells = (f"{v:11d}" if isinstance(v, int) else f"{v:11.3f}" for v in figures.values())
        print(f"{name[-42:]:42}" + "".join(cells))
    for case in sorted(cases, key=lambda case: -case.speedup)[:worst]:
        keys = ("workload", "set", "precision", "runtime", "transfer", "extra")
        what = " ".join(case.row.get(key, "") for key in keys).rstrip()
        print(
            f"{what}: measured {case.measured:.3g}x, predicted {case.mid:.3g}x"
            f" (CPU off {case.cpu:.2f}, GPU off {case.gpu:.2f})"
        )


def main() -> None:
    """Scores the program named on the command line."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program")
    parser.add_argument("timings", nargs="*", type=Path, default=[REFERENCE])
    parser.add_argument("--by", default="runtime")
    parser.add_argument("--worst", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    rows = load(args.timings)
    if not rows:
        parser.error("the timings files hold no rows")
    with ThreadPoolExecutor(2) as pool:
        cases = list(pool.map(lambda row: judge(row, ask(args.program, row)), rows))
    if args.json:
        print(json.dumps(summarise(cases)))
    else:
        report(cases, args.by, args.worst)


if __name__ == "__main__":
    main()
