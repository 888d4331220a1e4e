"""The measured rows, and a quick way to predict them under changed profiles."""

import csv
import json
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tools.score import Json, Row, workload_of

ROOT = Path(__file__).resolve().parents[2]
PUBLISHED = "published"
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# The columns of a prediction.
CPU, GPU, LOW, HIGH, CPU_LOW, CPU_HIGH, GPU_LOW, GPU_HIGH = range(8)


def read_rows(names: Sequence[str]) -> list[Row]:
    """The rows of some folders of measurements/, each marked with its folder's name."""
    rows: list[Row] = []
    for name in names:
        folder = ROOT / "measurements" / name
        with (folder / "timings.csv").open(encoding="utf-8") as file:
            rows += [row | {"folder": str(folder), "data": name} for row in csv.DictReader(file)]
    return rows


def measured_seconds(rows: Sequence[Row]) -> Floats:
    """The CPU and GPU time of each row; NaN where one was not measured."""
    sides = ("cpu_seconds", "gpu_seconds")
    return np.array([[float(row[side] or "nan") for side in sides] for row in rows])


class Predictor:
    """Keeps tool_predict running over some rows, with a profile folder of its own."""

    def __init__(self, program: str, rows: Sequence[Row]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name, "profiles")
        # The tree's own files, which may be newer than those built into the program.
        shutil.copytree(ROOT / "profiles", self.folder, ignore=shutil.ignore_patterns("parts"))
        self.written: dict[str, str] = {}
        self.all = np.arange(len(rows))
        workloads = Path(self.scratch.name, "workloads.jsonl")
        workloads.write_text("".join(json.dumps(workload_of(row)) + "\n" for row in rows))
        self.process = subprocess.Popen(
            [program, workloads], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def predict(self, profiles: dict[str, Json], rows: Indices | None = None) -> Floats:
        """One row of columns for each of `rows`. `profiles` maps a path to a file's contents."""
        for name, profile in profiles.items():
            text = json.dumps(profile)
            if self.written.get(name) != text:
                (self.folder / name).parent.mkdir(exist_ok=True)
                (self.folder / name).write_text(text)
                self.written[name] = text
        numbers = " ".join(map(str, self.all if rows is None else rows))
        print(f"{self.folder}\t{numbers}", file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline() if self.process.stdout else ""
        if not reply:
            raise SystemExit("tool_predict gave no answer")
        return np.array(reply.split(), dtype=np.float64).reshape(-1, GPU_HIGH + 1)
