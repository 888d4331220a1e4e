"""The figures that a fit may move, and the profile files that hold them."""

import copy
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.fit.data import PUBLISHED, ROOT, Floats
from tools.score import Json, Row

PROFILES = ROOT / "profiles"
HOME = "reference"  # the set whose hosts the shipped profiles describe

# Two virtual machines of one type differ in these, so every other set gets its own multipliers,
# which are then thrown away. That keeps a host's quirks out of the runtimes' figures.
HOST_QUIRKS = {
    "scalar speed": ["scalar_speed"],
    "all cores": ["clock"],
    "one core": ["single_core_clock"],
    "thread wake": ["thread_wake"],
    "core bandwidth": ["core_bandwidth"],
    "bandwidth": ["achieved_bandwidth"],
    "l3": ["l3_usable", "core_l3"],
    "l3 rate": ["l3_rate"],
    "page faults": ["page_fault_rate"],
    "huge pages": ["huge_page_rate"],
    "upload": ["pageable_upload"],
    "download": ["pageable_download"],
    "cached copies": ["pageable_cached"],
}


@dataclass(frozen=True)
class Figure:
    """One unknown. In a CPU's profile, `section` is empty; in the defaults, it names a rule."""

    file: str
    section: str
    key: str
    prior: float
    quirk: bool = False

    def __str__(self) -> str:
        return f"{self.file} {self.section}.{self.key}".replace(" .", " ")

    @property
    def in_rule(self) -> bool:
        """Whether it is a default for a class of hardware."""
        return self.file.startswith("defaults/")

    @property
    def is_spread(self) -> bool:
        """Whether it sets the intervals rather than the estimates."""
        return self.key.endswith("spread")


def rounded(value: float) -> float:
    """Three significant digits, as a whole number where that is exact."""
    short = float(f"{value:.3g}")
    return int(short) if short.is_integer() else short


def split_quantity(figure: Json | str | float) -> tuple[float, str]:
    """The number and the unit of a figure in a CPU's profile."""
    value = figure["value"] if isinstance(figure, dict) else figure
    number, _, unit = str(value).partition(" ")
    return float(number), unit


def quantity(number: float, unit: str) -> str | float:
    """The inverse of split_quantity."""
    return f"{number} {unit}" if unit else number


def host_of(row: Row) -> str:
    """The name under which a row's own host is fitted."""
    return row["cpu"] if row["data"] == HOME else f"{row['cpu']}-of-{row['data']}"


class Figures:
    """Every figure in a file of priors, and the quirks of the hosts of some rows."""

    def __init__(self, rows: Sequence[Row], priors_file: str) -> None:
        priors: Json = json.loads(Path(__file__).with_name(priors_file).read_text("utf-8"))
        self.files = {name: json.loads((PROFILES / name).read_text("utf-8")) for name in priors}
        self.all = [
            Figure(file, section, key, prior)
            for file, figures in priors.items()
            for address, prior in figures.items()
            for section, _, key in [address.rpartition(".")]
        ]
        self.copies = {
            f"cpus/{host_of(row)}.json": f"cpus/{row['cpu']}.json"
            for row in rows
            if row["data"] not in (HOME, PUBLISHED)
        }
        for original in self.copies.values():
            self.files.setdefault(original, json.loads((PROFILES / original).read_text("utf-8")))
        self.all += [Figure(file, "", key, 1, True) for file in self.copies for key in HOST_QUIRKS]

    def profiles(self, values: Floats) -> dict[str, Json]:
        """The profile files with these values in them."""
        files = copy.deepcopy(self.files)
        for figure, value in zip(self.all, values.tolist(), strict=True):
            if figure.in_rule:
                rules = files[figure.file]["rules"]
                next(r for r in rules if r.get("fitted") == figure.section)[figure.key] = value
            elif figure.section:
                files[figure.file][figure.section]["fitted"][figure.key] = value
            elif not figure.quirk:
                entry = files[figure.file][figure.key]
                entry["value"] = quantity(value, split_quantity(entry)[1])
            else:
                name = figure.file.removeprefix("cpus/").removesuffix(".json")
                host = files.setdefault(
                    figure.file, files[self.copies[figure.file]] | {"name": name}
                )
                for key in HOST_QUIRKS[figure.key]:
                    number, unit = split_quantity(host[key])
                    host[key] = quantity(number * value, unit)
        return files

    def save(self, values: Floats) -> None:
        """Rewrites the fitted figures in profiles/, and nothing else."""
        for figure, value in zip(self.all, values.tolist(), strict=True):
            if figure.section and not figure.in_rule:
                self.files[figure.file][figure.section]["fitted"][figure.key] = rounded(value)
            elif not figure.quirk:
                path = PROFILES / figure.file
                before = f'"{figure.key}": {{"value": "?'
                if figure.in_rule:
                    before = f'"fitted": "{figure.section}"[^}}]*"{figure.key}": '
                pattern = f"({before})[0-9.e+-]+"
                text = re.sub(pattern, rf"\g<1>{rounded(value)}", path.read_text("utf-8"))
                path.write_text(text, "utf-8")
        for name in {f.file for f in self.all if f.section and not f.in_rule}:
            (PROFILES / name).write_text(json.dumps(self.files[name], indent=2) + "\n", "utf-8")
