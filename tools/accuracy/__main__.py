"""Rewrites the figures in docs/accuracy.md and the README, and redraws the plot.

python3 -m tools.accuracy build/gpuadvise
"""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from tools.accuracy.answers import (
    MEASUREMENTS,
    ROOT,
    Program,
    Scored,
    for_each,
    memory_errors,
    rows_of,
)
from tools.accuracy.hardware import lines_of, sides_of
from tools.accuracy.plot import STYLES, save_plot
from tools.score import Case, Row, factor, judge, quantile, summarise

UNSEEN = "apps-c"
HEADER = ["rows", "median", "90th percentile", "inside", "high / low", "right", "opposite"]


def table(header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    """A Markdown table whose columns after the first are right-aligned."""
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, rule, *lines])


def cells(cases: Sequence[Case]) -> list[str]:
    """The columns of HEADER."""
    s = summarise(cases)
    spread = [f"{s['median']:.2f}", f"{s['p90']:.2f}", f"{s['coverage']:.0%}", f"{s['width']:.1f}"]
    return [f"{s['cases']:,}", *spread, f"{s['right']:.0%}", f"{s['wrong']:.1%}"]


def paper_errors(scored: Scored, rows: Sequence[int]) -> list[float]:
    """The paper roofline's median and 90th percentile error."""
    errors = [factor(scored.paper[row], scored.cases[row].measured) for row in rows]
    return [quantile(errors, 0.5), quantile(errors, 0.9)]


def by_runtime(scored: Scored) -> str:
    """The model and the paper roofline, for each runtime and for all."""
    lines = []
    for name in [*STYLES, "all"]:
        rows = [i for i, case in enumerate(scored.cases) if name in ("all", case.row["runtime"])]
        if rows:
            paper = " / ".join(f"{error:.1f}" for error in paper_errors(scored, rows))
            lines.append([name, *cells([scored.cases[row] for row in rows]), paper])
    return table(["runtime", *HEADER, "on paper"], lines)


def by_knowledge(program: Program, rows: Sequence[Row]) -> str:
    """The unseen rows, with more and more known about the machine."""
    calibrated = dict.fromkeys(("cpu", "gpu"), str(MEASUREMENTS / UNSEEN / "calibrated.json"))
    ways = {
        "data sheets alone": lambda row: program.answer(row, program.data_sheet(row)),
        "data sheets and a CPU time": lambda r: program.with_cpu_time(r, program.data_sheet(r)),
        "`calibrate`": lambda row: program.answer(row, calibrated),
        "`calibrate` and a CPU time": lambda row: program.with_cpu_time(row, calibrated),
    }
    lines = [
        [name, *cells(list(map(judge, rows, for_each(rows, ask))))] for name, ask in ways.items()
    ]
    return table(["known", *HEADER], lines)


def other_cpu(program: Program) -> str:
    """CPU times on a processor of another maker, which has no GPU."""
    rows = rows_of("other-cpu")
    machine = {"cpu": str(MEASUREMENTS / "other-cpu" / "calibrated.json"), "gpu": "H100 SXM5 80GB"}
    bands = [
        result["cpu_seconds"] for result in for_each(rows, lambda r: program.answer(r, machine))
    ]
    lines = []
    for name in [*STYLES, "all"]:
        pairs = [
            (b, float(r["cpu_seconds"]))
            for r, b in zip(rows, bands, strict=True)
            if name in ("all", r["runtime"])
        ]
        if pairs:
            errors = [factor(band["mid"], seconds) for band, seconds in pairs]
            inside = sum(band["low"] <= seconds <= band["high"] for band, seconds in pairs) / len(
                pairs
            )
            spread = [f"{quantile(errors, share):.2f}" for share in (0.5, 0.9)]
            lines.append([name, str(len(pairs)), *spread, f"{inside:.0%}"])
    return table(["runtime", *HEADER[:4]], lines)


def by_hardware(program: Program) -> dict[str, str]:
    """The published timings, on models outside the fit and in it."""
    found = sides_of(program, rows_of("published"))
    header = ["class", "models", *HEADER[:5], "opposite"]
    return {
        "hardware-" + part.replace(" ", "-"): table(header, lines_of(found, part))
        for part in ("held out", "fit")
    }


def memory(sets: dict[str, Scored]) -> str:
    """The error of the memory needed, for each set."""
    found = {name: memory_errors(scored) for name, scored in sets.items()}
    lines = [
        [name, str(len(e)), f"{quantile(e, 0.5):.2f}", f"{quantile(e, 0.9):.2f}"]
        for name, e in found.items()
    ]
    return table(["set", *HEADER[:3]], lines)


def headline(unseen: Scored) -> str:
    """The README's sentence."""
    s = summarise(unseen.cases)
    paper = paper_errors(unseen, range(len(unseen.cases)))[0]
    applications = len({case.row["workload"] for case in unseen.cases})
    return (
        f"On {s['cases']} timings of {applications} applications that played no part in any fit, "
        f"the predicted speed-up is off by a\nmedian factor of {s['median']:.2f}, against "
        f"{paper:.1f} for a roofline on paper, and {s['coverage']:.0%} fall inside the interval.\n"
        "[Accuracy](docs/accuracy.md) has the method and the weak spots."
    )


def rewrite(path: Path, blocks: dict[str, str]) -> None:
    """Replaces what stands between each block's markers."""
    pattern = r"(<!-- BEGIN_ACCURACY (\S+) -->\n).*?(<!-- END_ACCURACY -->)"
    text = path.read_text("utf-8")
    path.write_text(
        re.sub(pattern, lambda m: f"{m[1]}{blocks[m[2]]}\n{m[3]}", text, flags=re.DOTALL), "utf-8"
    )


def main() -> None:
    """Scores every set."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program")
    program = Program(parser.parse_args().program)

    unseen, reference = (Scored.of(program, rows_of(name)) for name in (UNSEEN, "reference"))
    others = {
        name: Scored.of(program, rows_of(name), on_paper=False)
        for name in ("field", "apps-a", "apps-b", "operations")
    }
    blocks = {
        "headline": headline(unseen),
        "unseen": by_runtime(unseen),
        "knowledge": by_knowledge(program, rows_of(UNSEEN)),
        "other-cpu": other_cpu(program),
        "field": table(["set", *HEADER], [["field", *cells(others.pop("field").cases)]]),
        "reference": by_runtime(reference),
        "fitted": table(["set", *HEADER], [[name, *cells(s.cases)] for name, s in others.items()]),
        "memory": memory({UNSEEN: unseen, "reference": reference}),
    } | by_hardware(program)
    for document in (ROOT / "README.md", ROOT / "docs" / "accuracy.md"):
        rewrite(document, blocks)
    save_plot(unseen.cases, unseen.paper, ROOT / "docs" / "accuracy.svg")


if __name__ == "__main__":
    main()
