"""Times both versions of a job, and writes the measurement file."""

from __future__ import annotations

import argparse
import json
import math
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from .job import Job, Runner
from .machine import describe_cpu, describe_gpu


def settle() -> None:
    """Until glibc has freed a large block, as in any real program, it maps temporaries afresh."""
    bytearray(2**25 - 2**16)
    np.seterr(all="ignore")


def warm_up(runner: Runner, most: float) -> tuple[float, dict[str, Any]]:
    """The seconds of a first run, which compiles the code, and its outputs."""
    start = time.perf_counter()
    runner.run(most, keep=True)
    seconds = time.perf_counter() - start
    outputs = runner.outputs().items()
    return seconds, {name: x.data if hasattr(x, "nnz") else np.asarray(x) for name, x in outputs}


def repeat_runs(runner: Runner, most: float, least: int, patience: float, enough: float) -> Any:
    """Up to 200 runs: `least` of them within `patience` seconds, and more within `enough`."""
    start, times = time.perf_counter(), [runner.run(most)]
    while len(times) < 200:
        if time.perf_counter() - start >= (patience if len(times) < least else enough):
            break
        times.append(runner.run(most))
    return times


def measure(runner: Runner, budget: float) -> dict[str, Any]:
    """The median of several runs after a warm-up. A run longer than `budget` / 4 is sampled."""

    def timed(most: float) -> tuple[float, float]:
        start = time.perf_counter()
        return runner.run(most), time.perf_counter() - start

    first_run, outputs = warm_up(runner, 1)
    finite = all(bool(np.isfinite(output).all()) for output in outputs.values())
    del outputs
    most = 2.0
    seconds, spent = timed(most)
    while runner.sampled and (spent < budget / 16 or seconds < budget / 4):
        most = math.inf if seconds < budget / 8 else 2 * most
        seconds, spent = timed(most)
    sampled, times = runner.sampled, [seconds]
    if spent < budget / 2:
        times += repeat_runs(runner, most, 4, budget / 2 - spent, budget / 20)

    runner.stage_times = {}
    for _ in range(5 if spent < budget / 20 else 1):
        runner.run(min(most, 4))
    return {
        "seconds": statistics.median(times),
        "low": float(np.quantile(times, 0.1)),
        "high": float(np.quantile(times, 0.9)),
        "runs": len(times),
        "sampled": sampled,
        "finite": finite,
        "warm_up_seconds": first_run,
        "stages": {name: statistics.median(t) for name, t in runner.stage_times.items()},
    }


def add_side(record: dict[str, Any], side: str, result: dict[str, Any]) -> None:
    record[f"{side}_seconds"] = result.pop("seconds")
    record["sampled"] |= result["sampled"]
    stages = result.pop("stages")
    record.setdefault("stages", [{"name": name} for name in stages])
    for stage in record["stages"]:
        stage[f"{side}_seconds"] = stages[stage["name"]]
    record[side] = result
    how = "scaled up from a sample" if result["sampled"] else "whole"
    print(f"{side.upper()} {record[f'{side}_seconds']:.3g} s ({how}, {result['runs']} runs)")
    if not result["finite"]:
        print("Some results are not finite, which can change the time: give it realistic inputs.")


def main(
    job: Job, workload: str, left_out: list[str], least_bytes: float, threads: int = 0
) -> None:
    parser = argparse.ArgumentParser(description="Times one workload on the CPU and the GPU.")
    parser.add_argument("--out", type=Path, default="measured.json", help="default: %(default)s")
    parser.add_argument("--seconds", type=float, default=10, help="rough limit for each side")
    parser.add_argument("--cpu-only", action="store_true", help="leave the GPU alone")
    parser.add_argument("--force", action="store_true", help="replace any file at --out")
    options = parser.parse_args()
    if not options.out.resolve().parent.is_dir() or options.out.is_dir():
        parser.error(f"cannot write {options.out}")
    before = options.out.read_bytes() if options.out.is_file() else b""
    if before.strip() and b'"warm_up_seconds"' not in before and not options.force:
        parser.error(f"{options.out} is not a script's measurement: use another --out, or --force")
    settle()

    cpu = describe_cpu()
    machine = {"cpu": cpu, "threads": min(threads or math.inf, cpu["threads"])}
    busy = hasattr(os, "getloadavg") and os.getloadavg()[0] > (os.cpu_count() or 1) / 2 + 1
    if busy:
        print("This machine is busy, so the times will be too long.")
    record: dict[str, Any] = {"version": 1, "sampled": False, "busy": busy, "left_out": left_out}
    failure = ""
    try:
        if least_bytes > cpu.get("memory", math.inf):
            raise MemoryError
        add_side(record, "cpu", measure(Runner(job, gpu=False), options.seconds))
    except ImportError as error:
        sys.exit(f"{error}: install it, or write the script with another --set runtime=...")
    except MemoryError:
        sys.exit("Out of memory: write the script for smaller sizes, with --set NAME=VALUE.")
    gpu = None if options.cpu_only else describe_gpu()
    if gpu:
        try:
            add_side(record, "gpu", measure(Runner(job, gpu=True), options.seconds))
            machine["gpu"] = gpu
        except Exception as error:  # the CPU's times are still worth keeping
            failure = f"The GPU run failed: {type(error).__name__}: {error}"
    elif not options.cpu_only:
        print("No NVIDIA GPU was found, so only the CPU was timed.")

    record.update(machine=machine, workload=json.loads(workload))
    options.out.write_text(json.dumps(record, indent=2) + "\n")
    print(f"Wrote {options.out}. Next: gpuadvise FILE --measured {options.out}")
    if failure:
        sys.exit(failure)
