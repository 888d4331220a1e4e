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
from job import Job, Runner

from machine import describe_cpu, describe_gpu


def measure(runner: Runner, budget: float) -> dict[str, Any]:
    """The median of several runs after a warm-up. A run longer than `budget` / 4 is sampled."""

    def timed(most: float) -> tuple[float, float]:
        start = time.perf_counter()
        return runner.run(most), time.perf_counter() - start

    _, warm_up = timed(1)
    outputs = [np.asarray(runner.fetch(None, name)) for name in runner.job.outputs]
    finite = all(bool(np.isfinite(output).all()) for output in outputs)
    del outputs
    most = 2.0
    seconds, spent = timed(most)
    while runner.sampled and (spent < budget / 16 or seconds < budget / 4):
        most = math.inf if seconds < budget / 8 else 2 * most
        seconds, spent = timed(most)
    sampled, times = runner.sampled, [seconds]
    while len(times) < 200 and spent * len(times) < budget / (2 if len(times) < 5 else 20):
        times.append(timed(most)[0])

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
        "warm_up_seconds": warm_up,
        "stages": {name: statistics.median(t) for name, t in runner.stage_times.items()},
    }


def add_side(record: dict[str, Any], side: str, result: dict[str, Any]) -> None:
    record[f"{side}_seconds"] = result.pop("seconds")
    record["sampled"] |= result["sampled"]
    for stage in record["stages"]:
        stage[f"{side}_seconds"] = result["stages"][stage["name"]]
    del result["stages"]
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
    options = parser.parse_args()
    if not options.out.resolve().parent.is_dir() or options.out.is_dir():
        parser.error(f"cannot write {options.out}")
    np.seterr(all="ignore")
    # Until glibc has freed a large block, as in any real program, it maps temporaries afresh.
    bytearray(2**25 - 2**16)

    cpu = describe_cpu()
    machine = {"cpu": cpu, "threads": min(threads or math.inf, cpu["threads"])}
    busy = hasattr(os, "getloadavg") and os.getloadavg()[0] > (os.cpu_count() or 1) / 2 + 1
    if busy:
        print("This machine is busy, so the times will be too long.")
    record: dict[str, Any] = {"version": 1, "sampled": False, "busy": busy, "left_out": left_out}
    record["stages"] = [{"name": stage.name} for stage in job.cpu.stages]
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
