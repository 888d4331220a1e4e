"""Rewrites the figures in docs/accuracy.md and the README, and redraws the plot.

python3 -m tools.accuracy build/gpuadvise
"""

import argparse
from collections.abc import Sequence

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
from tools.manual import blocks
from tools.score import Case, Row, factor, judge, quantile, summarise

UNSEEN = "apps-c"
HEADER = ["rows", "median", "90th percentile", "inside", "high / low", "right", "opposite"]


def table(header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    return blocks.table(header, lines, figures=True)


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
    results = for_each(rows, lambda row: program.answer(row, machine))
    pairs = [
        (result["cpu_seconds"], float(row["cpu_seconds"]))
        for row, result in zip(rows, results, strict=True)
    ]
    errors = [factor(band["mid"], seconds) for band, seconds in pairs]
    inside = sum(band["low"] <= seconds <= band["high"] for band, seconds in pairs) / len(pairs)
    return (
        f"Over {len(pairs)} rows, its median error is {quantile(errors, 0.5):.2f} and its 90th "
        f"percentile {quantile(errors, 0.9):.2f}, with {inside:.0%} inside."
    )


def by_hardware(program: Program) -> str:
    """The published timings: by class on models outside the fit, and in all on those in it."""
    found = sides_of(program, rows_of("published"))
    fitted = [
        [f"{line[0].strip('*')}, models in the fit", *line[1:]]
        for line in lines_of(found, "fit")
        if line[0].startswith("**")
    ]
    header = ["class", "models", *HEADER[:5], "opposite"]
    return table(header, lines_of(found, "held out") + fitted)


def memory(unseen: Scored) -> str:
    """The error of the memory needed."""
    errors = memory_errors(unseen)
    return (
        f"Over {len(errors)} rows, its median error is {quantile(errors, 0.5):.2f} and its 90th "
        f"percentile {quantile(errors, 0.9):.2f}."
    )


def headline(unseen: Scored) -> str:
    """The README's sentence."""
    s = summarise(unseen.cases)
    paper = paper_errors(unseen, range(len(unseen.cases)))[0]
    applications = len({case.row["workload"] for case in unseen.cases})
    return (
        f"On {applications} applications written as workload files, which are in no fit but were "
        f"scored several times, the\nspeed-up on an H100 is off by a median factor of "
        f"{s['median']:.2f}, against {paper:.1f} for a roofline on paper."
    )


def main() -> None:
    """Scores every set."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program")
    program = Program(parser.parse_args().program)

    unseen = Scored.of(program, rows_of(UNSEEN))
    seen = [
        [name, *cells(Scored.of(program, rows_of(name), on_paper=False).cases)]
        for name in ("reference", "apps-a", "apps-b", "operations", "field")
    ]
    blocks.rewrite(
        {
            "accuracy-headline": headline(unseen),
            "accuracy-unseen": by_runtime(unseen),
            "accuracy-knowledge": by_knowledge(program, rows_of(UNSEEN)),
            "accuracy-other-cpu": other_cpu(program),
            "accuracy-memory": memory(unseen),
            "accuracy-hardware": by_hardware(program),
            "accuracy-seen": table(["set", *HEADER], seen),
        }
    )
    save_plot(unseen.cases, unseen.paper, ROOT / "docs" / "accuracy.svg")


if __name__ == "__main__":
    main()
