"""Times each program on the CPU and its port on the GPU, and checks that their results agree.

Each program and side has a process. They all import, build their inputs and compile together, and
then sleep until their turn. A time is the median of 2 to 9 runs after a warm-up.
"""

from __future__ import annotations

import argparse
import csv
import os
import pickle
import select
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from tools.programs.ports import edits_of, runtime_of

COLUMNS = (
    "program size runtime machine cpu_seconds gpu_seconds cpu_runs gpu_runs gpu_peak_bytes note"
)
TOLERANCE = {"numpy": 1e-3, "pytorch": 3e-2, "jax": 3e-2}  # the last two use TF32 by default
SEED_SPREADS = 3  # a random result may differ by this many times what the CPU's own seeds do
PATIENCE = 120  # seconds, for a process to prepare and again to time


class Worker:
    def __init__(self, program: Path, side: str, scratch: Path) -> None:
        self.results = scratch / f"{program.parent.name}-{program.stem}-{side}"
        environment = os.environ | {
            "JAX_PLATFORMS": "cuda" if side == "gpu" else "cpu",
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # the processes share the card
        }
        if side == "cpu":
            environment["CUDA_VISIBLE_DEVICES"] = ""
        for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
            environment.pop(name, None)
        with self.results.with_suffix(".log").open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "tools.programs.worker", program, side, self.results],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=environment,
            )
        if not select.select([self.process.stdout], [], [], PATIENCE)[0]:
            self.process.kill()

    def finish(self) -> dict[str, Any]:
        """The times and outputs of each size, or nothing if the process failed."""
        try:
            self.process.communicate(b"\n", PATIENCE)
        except subprocess.TimeoutExpired:
            self.process.kill()
        if self.results.exists():
            return pickle.loads(self.results.read_bytes())
        print(f"{self.results.name} failed: {self.results.with_suffix('.log').read_text()[-600:]}")
        return {}


def distances(first: list[np.ndarray], second: list[np.ndarray]) -> np.ndarray:
    def distance(x: np.ndarray, y: np.ndarray) -> float:
        if x.shape != y.shape:
            return np.inf
        return float(np.linalg.norm(1.0 * x - y) / (np.linalg.norm(1.0 * x) or 1.0))

    return np.array([distance(x, y) for x, y in zip(first, second)])


def remarks(program: Path, cpu: dict[str, Any], gpu: dict[str, Any]) -> str:
    notes = ["port edited"] if edits_of(program) else []
    for label, times in (("CPU", cpu["times"]), ("GPU", gpu["times"])):
        scatter = statistics.median(abs(t / statistics.median(times) - 1) for t in times)
        if scatter > 0.1:
            notes.append(f"{label} runs scatter by {scatter:.0%}")
    errors = distances(cpu["outputs"][0], gpu["outputs"][0])
    spread = np.max([distances(a, b) for a in cpu["outputs"] for b in cpu["outputs"]], axis=0)
    if not np.all(errors <= np.maximum(TOLERANCE[runtime_of(program)], SEED_SPREADS * spread)):
        notes.append(f"results differ by {errors.max():.2g}")
    return "; ".join(notes)


def record(table: Path, row: list[object]) -> None:
    new = not table.exists()
    table.parent.mkdir(parents=True, exist_ok=True)
    with table.open("a", newline="") as out:
        csv.writer(out, lineterminator="\n").writerows([COLUMNS.split(), row] if new else [row])
    print(*row, flush=True)


def main(options: argparse.Namespace) -> int:
    start, missing = time.monotonic(), 0
    sides = ["cpu", "cpu" if options.dry_run else "gpu"]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:

        def prepare(turn: int) -> Any:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            return pool.map(lambda path: Worker(path, sides[turn], folder), options.programs)

        ports, plain = prepare(1), prepare(0)
        pairs = list(zip(options.programs, plain, ports))
        print(f"prepared in {time.monotonic() - start:.0f} s", flush=True)
        for program, *workers in pairs:
            cpu, gpu = (worker.finish() for worker in workers)
            missing += not (cpu and gpu)
            for size in cpu if gpu else []:
                times = [side[size]["times"] for side in (cpu, gpu)]
                row = [program.stem, size, runtime_of(program), options.machine]
                row += [f"{statistics.median(runs):.4g}" for runs in times]
                row += [*map(len, times), gpu[size]["peak"], remarks(program, cpu[size], gpu[size])]
                record(options.out / program.parent.name / "timings.csv", row)
    return 1 if missing else 0
