"""Fits the figures behind the best estimates: robust least squares on logarithms."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from tools.fit.data import CPU, GPU, PUBLISHED, Floats, Indices, Predictor, measured_seconds
from tools.fit.figures import Figures
from tools.score import Row

NOISE = 0.22  # errors beyond this, in log units, count for less and less (a Cauchy loss)
PRIOR_WIDTH = 0.5  # a figure is expected within a factor of 1.65 of its prior
QUIRK_WIDTH = 0.3
NEAR_ONE = 0.5
STEP = 0.02
MOST_KEPT = 0.5  # of its prior width, for a figure that the data settle
MOST_CORRELATED = 0.9
# Shares of a peak, which a fit must not push past it.
AT_MOST_ONE = (
    "efficiency",
    "heap_faults",
    "serial_faults",
    "rewrite",
    "duplex",
    "direct_convolution",
)


def row_weights(rows: Sequence[Row]) -> Floats:
    """Rows that share one CPU timing share its weight. Applications count most.

    A speed-up near 1 decides a verdict, so its ratio counts up to four times as much.
    A machine with many published rows counts as the square root of their number.
    """
    if rows[0]["data"] == PUBLISHED:
        machines = [(row["gpu"] or row["cpu"], row["source"]) for row in rows]
        each = np.array([2 / machines.count(machine) ** 0.5 for machine in machines])
        timed = ~np.isnan(measured_seconds(rows))
        return each[:, None] * np.column_stack([timed, timed.all(axis=1)])

    def timing(row: Row) -> tuple[str, ...]:
        return row["data"], row["workload"], row["set"], row["runtime"], row["cpu_seconds"]

    uses = Counter(map(timing, rows))
    importance = [{"operations": 0.5, "reference": 1.3}.get(row["data"], 2.0) for row in rows]
    weights = np.array([[w / uses[timing(r)], w, w] for r, w in zip(rows, importance, strict=True)])
    cpu, gpu = measured_seconds(rows).T
    weights[:, 2] *= 1 + 3 * np.exp(-((np.log(cpu / gpu) / NEAR_ONE) ** 2))
    return weights


class EstimateFit:
    """Levenberg-Marquardt over the errors of the CPU time, the GPU time and their ratio."""

    def __init__(self, figures: Figures, rows: Sequence[Row], predictor: Predictor) -> None:
        self.figures, self.predictor = figures, predictor
        self.measured = np.log(measured_seconds(rows))
        self.weights = row_weights(rows)
        self.free = [i for i, figure in enumerate(figures.all) if not figure.is_spread]
        self.prior = np.log([figure.prior for figure in figures.all])
        self.width = np.array([QUIRK_WIDTH if f.quirk else PRIOR_WIDTH for f in figures.all])
        self.ceiling = np.array([0 if f.key.endswith(AT_MOST_ONE) else np.inf for f in figures.all])
        self.reach = {i: self.rows_of(figures.all[i].file, rows) for i in self.free}

    @staticmethod
    def rows_of(file: str, rows: Sequence[Row]) -> Indices:
        """The rows that a profile file may move. Host stages run under NumPy."""
        name = file.rpartition("/")[2].removesuffix(".json")
        if name in ("model", "numpy") or rows[0]["data"] == PUBLISHED:
            return np.arange(len(rows))
        return np.flatnonzero(
            [row["runtime"] == name or row["cpu"].startswith(name) for row in rows]
        )

    def errors(self, logs: Floats, rows: Indices) -> Floats:
        """Predicted over measured, as logarithms."""
        predicted = self.predictor.predict(self.figures.profiles(np.exp(logs)), rows)
        sides = np.log(predicted[:, [CPU, GPU]]) - self.measured[rows]
        return np.nan_to_num(np.column_stack([sides, sides[:, 0] - sides[:, 1]]))

    def loss(self, logs: Floats, errors: Floats) -> float:
        """The negative log posterior, up to a constant."""
        misfit = self.weights * np.log1p((errors / NOISE) ** 2)
        return float(misfit.sum() + (((logs - self.prior) / self.width) ** 2).sum())

    def slopes(self, logs: Floats, errors: Floats) -> Floats:
        """The Jacobian. A figure is tried again only on the rows that it has moved."""
        slopes = np.zeros((*errors.shape, len(self.free)))
        for column, index in enumerate(self.free):
            rows = self.reach[index]
            if rows.size:
                nudged = logs.copy()
                nudged[index] += STEP
                change = (self.errors(nudged, rows) - errors[rows]) / STEP
                slopes[rows, :, column] = change
                self.reach[index] = rows[np.abs(change).max(axis=1) > 1e-3]
        return slopes.reshape(-1, len(self.free))

    def step(self, logs: Floats, errors: Floats, slopes: Floats, damping: float) -> Floats:
        """The minimum of the linearised problem, found by reweighting."""
        stiffness = 1 / self.width[self.free] ** 2
        pull = stiffness * (logs - self.prior)[self.free]
        move = np.zeros(len(self.free))
        for _ in range(3):
            expected = errors.ravel() + slopes @ move
            weighted = slopes.T * (self.weights.ravel() / (NOISE**2 + expected**2))
            matrix = weighted @ slopes + np.diag(stiffness + damping)
            move = np.linalg.solve(matrix, -(weighted @ errors.ravel() + pull))
        moved = logs.copy()
        moved[self.free] += np.clip(move, -1, 1)
        return np.minimum(moved, self.ceiling)

    def doubts(self, errors: Floats, slopes: Floats) -> list[str]:
        """The figures that these rows leave open, and the pairs that they cannot tell apart."""
        weights = self.weights.ravel() / (NOISE**2 + errors.ravel() ** 2)
        width = self.width[self.free]
        covariance = np.linalg.inv((slopes.T * weights) @ slopes + np.diag(1 / width**2))
        left = np.sqrt(np.diag(covariance))
        correlation = covariance / np.outer(left, left)
        figures = [self.figures.all[index] for index in self.free]
        shipped = [i for i, figure in enumerate(figures) if not figure.quirk]
        lines = [
            f"{figures[i]} keeps {left[i] / width[i]:.0%} of its prior width"
            for i in shipped
            if left[i] > MOST_KEPT * width[i]
        ]
        return lines + [
            f"{figures[i]} and {figures[j]} correlate at {correlation[i, j]:.2f}"
            for i, j in combinations(shipped, 2)
            if abs(correlation[i, j]) > MOST_CORRELATED
        ]

    def run(self, values: Floats, rounds: int) -> Floats:
        """Improves on `values` for some rounds, and prints what the rows cannot settle."""
        logs = np.log(values)
        errors = self.errors(logs, self.predictor.all)
        doubts: list[str] = []
        for _ in range(rounds):
            slopes = self.slopes(logs, errors)
            doubts = self.doubts(errors, slopes)
            tried = [self.step(logs, errors, slopes, damping) for damping in (1, 30, 1000)]
            outcomes = [(logs, errors), *((t, self.errors(t, self.predictor.all)) for t in tried)]
            logs, errors = min(outcomes, key=lambda outcome: self.loss(*outcome))
            timed = np.where(self.weights > 0, np.abs(errors), np.nan)
            medians = np.exp(np.nanmedian(timed, axis=0)).round(3)
            print(
                f"loss {self.loss(logs, errors):.0f}, median CPU, GPU, ratio {medians}", flush=True
            )
        print(f"{len(doubts)} figures or pairs to pin or merge", *doubts, sep="\n  ", flush=True)
        return np.exp(logs)
