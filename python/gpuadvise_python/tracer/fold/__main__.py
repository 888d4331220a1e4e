"""Prints the workload for the runs in a folder.

A run there is N.traced.json, with N.plain.json if it was also timed, and N.judged.json, which
says what the table of operations makes of each call. N is the size, or 0.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from .sizes import with_size
from .workload import Fold, finished


def read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", default="", help="the name of the param that N is")
    options = parser.parse_args()
    folder = options.folder
    sizes = sorted(int(path.name.split(".")[0]) for path in folder.glob("*.traced.json"))
    workloads = []
    for size in sizes:
        traced = read(folder / f"{size}.traced.json")
        for call, verdict in zip(traced["calls"], read(folder / f"{size}.judged.json") or ()):
            call[verdict] = True
        workloads.append(Fold(traced, read(folder / f"{size}.plain.json"), options.size).as_json())
    workload = with_size(options.size, sizes, workloads) if options.size else workloads[0]
    print(json.dumps(finished(workload)))


if __name__ == "__main__":
    main()
