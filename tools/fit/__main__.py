"""Regenerates every fitted figure in profiles/ from the measurements.

    python3 -m tools.fit build/tool_predict [libraries | classes]

The libraries' figures come from the project's own timings, and then those of other classes of
hardware from published ones. Each part starts from its file of priors, never from the last fit,
and lists the figures that its rows cannot settle. Both together take a few minutes.
"""

import argparse

import numpy as np

from tools.fit.data import PUBLISHED, Predictor, read_rows
from tools.fit.estimates import EstimateFit
from tools.fit.figures import Figures, host_of
from tools.fit.spreads import fit_spreads

# Not the field set, and not the last round of applications: those judge the result.
FITTED_SETS = ["reference", "operations", "apps-a", "apps-b"]
ROUNDS = 4


def fit_libraries(program: str) -> None:
    """Fits the estimates on the reference machines, then the spreads, and saves both."""
    rows = read_rows(FITTED_SETS)
    figures = Figures(rows, "priors.json")
    on_own_hosts = [row | {"cpu": host_of(row)} for row in rows]
    fit = EstimateFit(figures, on_own_hosts, Predictor(program, on_own_hosts))
    values = fit.run(np.array([figure.prior for figure in figures.all], dtype=float), ROUNDS)

    # Intervals must cover the difference between like hosts, so these rows keep the shipped ones.
    whole_jobs = [row for row in rows if row["data"] != "operations"]
    figures.save(fit_spreads(figures, values, whole_jobs, Predictor(program, whole_jobs)))
    print(f"saved {sum(not figure.quirk for figure in figures.all)} figures")


def fit_classes(program: str) -> None:
    """Fits the figures of other platforms and classes, which no reference machine depends on."""
    rows = [row for row in read_rows([PUBLISHED]) if row["part"] == "fit"]
    figures = Figures(rows, "class_priors.json")
    fit = EstimateFit(figures, rows, Predictor(program, rows))
    figures.save(fit.run(np.array([figure.prior for figure in figures.all], dtype=float), ROUNDS))
    print(f"saved {len(figures.all)} figures")


def main() -> None:
    """Runs both parts, or the one that is named."""
    parts = {"libraries": fit_libraries, "classes": fit_classes}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", help="the path of tool_predict")
    parser.add_argument("part", nargs="?", choices=list(parts))
    arguments = parser.parse_args()
    for name, fit in parts.items():
        if arguments.part in (None, name):
            fit(arguments.program)


if __name__ == "__main__":
    main()
