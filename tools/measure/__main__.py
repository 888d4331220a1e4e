"""Measures the cases of data sets on this machine's CPU and GPU.

    python -m tools.measure measurements/operations measurements/apps-a --out FOLDER

FOLDER receives a timings file for each data set, host.txt and host.csv about the machine, and
journal.jsonl. The same command carries on where an earlier one stopped.
"""

import argparse
import math
import multiprocessing
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from . import host, scripts, worker
from .plan import Case, read_plan
from .results import Results

# A warming process costs its imports, so each gets at least this many cases.
CASES_PER_WARMER = {"jax": 6, "numpy": 10, "numba": 3, "pytorch": 1000, "native": 1000}
CORE_SHARE = {"jax": 0.57, "numpy": 0.38, "numba": 0.19}
THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "MKL", "OPENBLAS", "NUMBA")]
THREAD_VARIABLES.append("PJRT_NPROC")


def start(function: Callable[..., None], cases: list[Case], *arguments: Any) -> BaseProcess:
    """Runs a function in a fresh interpreter, whose libraries read their threads as they load."""
    for name in THREAD_VARIABLES:
        os.environ.pop(name, None)
        os.environ.update({name: str(cases[0].threads)} if cases[0].threads else {})
    context = multiprocessing.get_context("spawn")
    process = context.Process(target=function, args=(cases, *arguments))
    process.start()
    return process


def use_caches(folder: Path) -> None:
    """Makes the libraries keep compiled kernels on disk, and drops settings that slow them."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    os.environ.update(
        JAX_COMPILATION_CACHE_DIR=str(folder / "jax"),
        JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0",
        JAX_PERSISTENT_CACHE_MIN_ENTRY_SIZE_BYTES="-1",
        CUPY_CACHE_DIR=str(folder / "cupy"),
        NUMBA_CACHE_DIR=str(folder / "numba"),
        PORTS_CACHE_DIR=str(folder),
    )


def group(cases: list[Case]) -> list[list[Case]]:
    """The cases that can share a process, the smallest group first."""
    groups: dict[tuple[str, int], list[Case]] = defaultdict(list)
    for case in cases:
        groups[case.runtime, case.threads].append(case)
    return sorted(groups.values(), key=len)


def warm_caches(cases: list[Case], options: worker.Options, seconds: float) -> None:
    """Compiles kernels in parallel processes, all of which end before anything is timed."""
    processes = []
    for members in group([case for case in cases if not case.threads]):
        runtime = members[0].runtime
        most = int((os.cpu_count() or 1) * CORE_SHARE.get(runtime, 0))
        count = max(1, min(most, len(members) // CASES_PER_WARMER[runtime]))
        # PyTorch compiles nothing; a few cases are enough to read its libraries from disk.
        chosen = members[:: max(1, len(members) // 40)] if runtime == "pytorch" else members
        # A workload's sizes mostly share their kernels, so they go to the same process.
        names = list(dict.fromkeys(case.workload for case in chosen))
        for share in filter(None, (names[i::count] for i in range(count))):
            processes.append(
                start(worker.warm, [c for c in chosen if c.workload in share], options)
            )
    stop_at = time.monotonic() + seconds
    for process in processes:
        process.join(max(0, stop_at - time.monotonic()))
        process.kill()
        process.join()


def measure_group(cases: list[Case], options: worker.Options, stop_at: float) -> None:
    """Measures cases in one process, and in a new one after each crash."""
    while cases and time.monotonic() < stop_at:
        start(worker.measure, cases, options, stop_at).join()
        left = Results(options.out).not_started(cases)
        if len(left) == len(cases):
            return
        cases = left


def parse_arguments() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("sets", nargs="+", type=Path, help="folders that hold a plan.csv")
    add("--out", type=Path, required=True)
    add("--only", nargs="+", default=[""], help="run the cases whose key holds one of these texts")
    add("--deadline", type=float, default=math.inf, help="seconds for everything")
    add("--warm", type=float, default=60, help="most seconds for filling compile caches")
    add("--seconds", type=float, default=0.1, help="least time for the runs behind one median")
    add("--cache", type=Path, default=Path(tempfile.gettempdir(), f"measure-{os.getuid()}"))
    add("--program", type=Path, default="gpuadvise", help="which writes the scripts")
    add("--scripts", type=Path, help="where they are kept (default: OUT/scripts)")
    add("--write-only", action="store_true", help="stop once they are written")
    add("--cpu", help="the `cpu` column (default: from the processor)")
    add("--no-gpu", action="store_true", help="let the CPU play both sides")
    return parser.parse_args()


def main() -> None:
    """Describes the machine, warms the caches and measures, one thing at a time."""
    args = parse_arguments()
    began = time.monotonic()
    results = Results(args.out)
    use_caches(args.cache)
    planned = [case for folder in args.sets for case in read_plan(folder)]
    cases = results.not_started([c for c in planned if any(text in c.key for text in args.only)])
    folder = args.scripts or args.out / "scripts"
    if args.write_only:
        for case in {*cases, *(case.tiny() for case in cases)}:
            for transfer in case.transfers:
                try:
                    scripts.write_script(case, transfer, args.program, folder)
                except ValueError as error:
                    print(f"{case.key}: {error}")
        return
    cpu, gpu = args.cpu or host.cpu_name(), "" if args.no_gpu else host.gpu_name()
    options = worker.Options(args.out, args.program, folder, cpu, gpu, args.seconds)
    print(f"{len(cases)} cases on {options.cpu} and {gpu or 'no GPU'}", flush=True)
    if args.warm > 0:
        warm_caches(cases, options, args.warm)
    if not (args.out / "host.txt").exists():
        host.describe(results, args.cache)
    groups = group(cases)
    for index, members in enumerate(groups):
        now = time.monotonic()
        print(f"{now - began:.0f} s: {len(members)} {members[0].runtime} cases", flush=True)
        # Small groups are mostly start-up, so they may take more than their share of what is left.
        share = max(0.15, len(members) / sum(map(len, groups[index:])))
        measure_group(members, options, now + share * (began + args.deadline - now))
    print(f"{time.monotonic() - began:.0f} s: {len(results.not_started(cases))} cases not reached")


if __name__ == "__main__":
    main()
