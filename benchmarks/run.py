"""Measures how fast gpuadvise is, and prints the table of docs/performance.md.

Run it through scripts/benchmark, which builds what it needs.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
MEGABYTE = 1e6
FIT = {
    "params": {"n": 1000},
    "jacobian": [23, "n", 1000, 7],
    "iterations": 50,
    "transfer": "per-iteration",
    "runtime": "jax",
    "cpu": "Core i9-13900H",
    "gpu": "RTX 4090 Laptop",
}
TRACED = PAGE.parent.parent / "examples" / "holograms" / "job.json"
SERVED = {
    "arrays": {"x": ["batch", 1024], "up": [1024, 4096], "down": [4096, 1024]},
    "stages": [{"code": "y = relu(x @ up) @ down"}],
    "outputs": ["y"],
    "items": 2e7,
    "batch_size": 4096,
    "latency_budget": "20 ms",
    "precision": "fp32",
    "runtime": "pytorch",
    "cpu": "c7i.8xlarge",
}


class Cost(NamedTuple):
    seconds: float
    peak_bytes: float

    def __str__(self) -> str:
        milliseconds = self.seconds * 1e3
        digits = 1 if milliseconds < 100 else 0
        return f"{milliseconds:,.{digits}f} ms, {self.peak_bytes / MEGABYTE:.1f} MB"


class Row(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool = True

    def __str__(self) -> str:
        return f"| {self.what} | {self.measured} |"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@dataclass
class Bench:
    build: Path
    scratch: Path
    cpu_time: bool

    @property
    def program(self) -> str:
        return str(self.build / "gpuadvise")

    def workload(self, name: str, content: object) -> str:
        path = self.scratch / f"{name}.json"
        path.write_text(json.dumps(content, indent=1))
        return str(path)

    def once(self, command: list[str]) -> Cost:
        figures = output_of(self.build / "benchmark_process", *command)
        elapsed, cpu, peak = map(float, figures.split())
        return Cost(cpu if self.cpu_time else elapsed, peak)

    def costs(self, runs: int, *commands: list[str]) -> list[Cost]:
        """Median time and largest peak. The commands take turns, so that noise hits all alike."""
        rounds = [[self.once(command) for command in commands] for _ in range(runs)]
        return [
            Cost(statistics.median(c.seconds for c in series), max(c.peak_bytes for c in series))
            for series in zip(*rounds)
        ]


def whole_runs(bench: Bench) -> Iterator[Row]:
    fit = [bench.program, bench.workload("fit", FIT)]
    no_hardware = {key: value for key, value in FIT.items() if key not in ("cpu", "gpu")}
    python, plain, detected, one, billion = bench.costs(
        200,
        [sys.executable, "-I", "-S", "-c", "pass"],  # the interpreter itself, never a shim
        fit,
        [bench.program, bench.workload("no-hardware", no_hardware)],
        [*fit, "--set", "iterations=1"],
        [*fit, "--set", "iterations=1e9"],
    )
    yield Row("`python3 -I -S -c pass`", str(python))
    quick = plain.seconds <= python.seconds and plain.peak_bytes < 20 * MEGABYTE
    yield Row("A whole run: the fit, with remedies", str(plain), "Python's time, 20 MB", quick)
    yield Row("The same with no hardware named: this CPU, the common GPUs", str(detected))
    yield Row("The fit with 1 iteration", str(one))
    same = billion.seconds <= 1.25 * one.seconds
    yield Row("The fit with 1e9 iterations", str(billion), "25% of 1 iteration", same)


def searches(bench: Bench) -> Iterator[Row]:
    fit = bench.workload("fit", FIT)
    rate = float(output_of(bench.build / "benchmark_evaluate", fit))
    yield Row("`study::evaluate` on the fit", f"{rate:,.0f} a second", "20,000", rate >= 20_000)

    sizes = ",".join(str(100 * step) for step in range(1, 51))
    sweep = [bench.program, "sweep", fit, "--over", f"n={sizes}", "--gpu", "all"]
    gpus = len(json.loads(output_of(*sweep, "--format", "json"))["results"])
    (cost,) = bench.costs(5, sweep)
    yield Row(f"A sweep of 50 sizes over all {gpus} fp64 GPUs", str(cost), "1 s", cost.seconds <= 1)


def rankings(bench: Bench) -> Iterator[Row]:
    jobs = {"the fit": bench.workload("fit", FIT), "a traced program": str(TRACED)}
    jobs["batches, with a latency budget"] = bench.workload("served", SERVED)
    for name, job in jobs.items():
        (cost,) = bench.costs(5, [bench.program, job, "--gpu", "cloud"])
        yield Row(f"Ranking every cloud instance: {name}", str(cost), "1 s", cost.seconds <= 1)


def chain_of(stages: int) -> dict[str, object]:
    """Each stage reads the one before and names a new array, so the arrays grow in number too."""
    forms = ("tanh({}) * w + 1", "{} - sum(w)", "sqrt(abs({})) / w")
    code = (f"x{i + 1} = " + forms[i % len(forms)].format(f"x{i}") for i in range(stages))
    return {
        "arrays": {"x0": [1e6], "w": [1e6]},
        "stages": [{"name": f"step {i}", "code": line} for i, line in enumerate(code)],
        "outputs": [f"x{stages}"],
        "iterations": 100,
        "transfer": "per-iteration",
        "runtime": "numpy",
        "cpu": FIT["cpu"],
        "gpu": FIT["gpu"],
    }


def long_workloads(bench: Bench) -> Iterator[Row]:
    for stages in (100, 1000, 3000, 10_000):
        (cost,) = bench.costs(3, [bench.program, bench.workload("chain", chain_of(stages))])
        measured = f"{cost} ({cost.seconds / stages * 1e6:.0f} µs a stage)"
        target = "5 s" if stages == 10_000 else ""
        yield Row(f"{stages:,} stages, with remedies", measured, target, cost.seconds <= 5)


def long_batched_workload(bench: Bench) -> Iterator[Row]:
    chain = chain_of(10_000)
    chain.update(arrays={"x0": ["batch", 1e4], "w": [1e4]}, items=1003, batch_size=10)
    (cost,) = bench.costs(3, [bench.program, bench.workload("batched", chain)])
    yield Row("The same in batches, with a short last one", str(cost), "5 s", cost.seconds <= 5)


def long_trace(bench: Bench) -> Iterator[Row]:
    forms = ("x = np.tanh(x @ w) + {}", "x = x * np.exp(-x * {})", "s = float(x.sum()) + {}")
    lines = ["import numpy as np", "x = w = np.ones((64, 64))", "for _ in range(20):"]
    lines += ["    " + forms[i % len(forms)].format(i) for i in range(200)]
    script, job = bench.scratch / "long.py", str(bench.scratch / "long.json")
    script.write_text("\n".join(lines))
    output_of(bench.program, "trace", "-o", job, "--", sys.executable, script)
    (cost,) = bench.costs(20, [bench.program, job, "--gpu", "L4", "--full"])
    yield Row("A trace of 200 lines, with all remedies", str(cost), "0.1 s", cost.seconds <= 0.1)


def machine(build: Path) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cache = (build / "CMakeCache.txt").read_text()
    compiler = re.findall(r"^CMAKE_CXX_COMPILER:\w+=(.*)", cache, re.MULTILINE)[0]
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores; "
        f"{output_of(compiler, '--version').splitlines()[0]}; Python {platform.python_version()}"
    )


def update_page(table: str) -> None:
    start, end = "<!-- benchmark -->\n", "<!-- /benchmark -->\n"
    before, rest = PAGE.read_text(encoding="utf-8").split(start)
    PAGE.write_text(before + start + table + end + rest.split(end)[1], encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="an optimised build folder")
    parser.add_argument("--update", action="store_true", help=f"write the table to {PAGE.name}")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.build.resolve(), Path(scratch), arguments.cpu_time)
        rows = [*whole_runs(bench), *searches(bench), *rankings(bench), *long_trace(bench)]
        rows += [*long_workloads(bench), *long_batched_workload(bench)]
    clock = "CPU time" if arguments.cpu_time else "Elapsed time"
    lines = ["| What | Measured |", "|---|---|", *map(str, rows), ""]
    table = "\n".join([*lines, f"{clock} on {machine(bench.build)}.", ""])
    print(table, end="")
    for row in rows:
        if row.target:
            print(f"{'within' if row.met else 'BEYOND'} {row.target}: {row.what}", file=sys.stderr)
    if arguments.update:
        update_page(table)


if __name__ == "__main__":
    main()
