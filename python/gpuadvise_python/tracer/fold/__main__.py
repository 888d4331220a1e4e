"""Prints the workload for the runs in a folder.

A run there is N.traced.json, with N.plain.json if it was also timed, and N.judged.json, which
says what the table of operations makes of each call. N counts from 0, and sizes.json lists the
sizes of each run.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from .sizes import with_sizes
from .workload import Fold, finished


def read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    runs = read(folder / "sizes.json")
    workloads = []
    for run, sizes in enumerate(runs):
        traced = read(folder / f"{run}.traced.json")
        for call, verdict in zip(traced["calls"], read(folder / f"{run}.judged.json") or ()):
            call[verdict] = True
        workloads.append(Fold(traced, read(folder / f"{run}.plain.json"), sizes).as_json())
    workload = with_sizes(runs, workloads) if runs[0] else workloads[0]
    print(json.dumps(finished(workload)))


if __name__ == "__main__":
    main()
