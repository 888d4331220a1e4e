"""The cases of a data set, as its plan.csv lists them."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PORTED = ("numba", "native")  # these run hand-written kernels
TINY = Path(__file__).with_name("ports")
TINY_STEPS = 200


@dataclass(frozen=True)
class Case:
    """One workload, size, precision and runtime: one CPU time, and a GPU time for each transfer."""

    folder: Path
    workload: str
    sizes: str
    precision: str
    runtime: str
    transfers: tuple[str, ...]
    extra: str

    @property
    def key(self) -> str:
        """What identifies the case in the journal."""
        parts = (self.workload, self.sizes, self.precision, self.runtime, *self.transfers)
        return " ".join((self.folder.name, *parts, self.extra)).strip()

    @property
    def settings(self) -> dict[str, Any]:
        """The `extra` column, parsed."""
        settings: dict[str, Any] = json.loads(self.extra or "{}")
        return settings

    @property
    def threads(self) -> int:
        """The limit on CPU threads, or 0 for none."""
        return int(self.settings.get("threads", 0))

    def spec(self, transfer: str) -> dict[str, Any]:
        """The workload file with this case's sizes and settings. A port takes only its inputs."""
        spec: dict[str, Any] = json.loads((self.folder / self.workload).read_text("utf-8"))
        for pair in self.sizes.split():
            name, value = pair.split("=")
            spec["params"][name] = json.loads(value)
        pattern, _, pinned = transfer.partition("+")
        return spec | {
            "precision": self.precision,
            "runtime": "numpy" if self.runtime in PORTED else self.runtime,
            "transfer": {"pattern": pattern, "pinned": bool(pinned)}
            | self.settings.get("transfer", {}),
        }

    def tiny(self) -> "Case":
        """The smallest possible stage, in this case's runtime."""
        return Case(
            TINY, "add.json", f"steps={TINY_STEPS}", "fp64", self.runtime, ("resident",), ""
        )


def read_plan(folder: Path) -> list[Case]:
    """The cases in the order in which they run."""
    with (folder / "plan.csv").open(encoding="utf-8", newline="") as file:
        return [
            Case(
                folder,
                row["workload"],
                row["set"],
                row["precision"],
                runtime,
                tuple(row["transfers"].split()),
                row["extra"],
            )
            for row in csv.DictReader(file)
            for runtime in row["runtimes"].split()
        ]
