"""Fails when the model's accuracy falls back. docs/accuracy.md has the current figures."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tools.accuracy.answers import Program, Scored, memory_errors, rows_of  # noqa: E402
from tools.accuracy.hardware import figures_of, sides_of  # noqa: E402
from tools.score import quantile, summarise  # noqa: E402

PROGRAM = Program(sys.argv.pop(1))


class Accuracy(unittest.TestCase):
    def scored(self, name, at_most, at_least):
        scored = Scored.of(PROGRAM, rows_of(name), on_paper=False)
        figures = summarise(scored.cases)
        for key, limit in at_most.items():
            self.assertLessEqual(figures[key], limit, key)
        for key, limit in at_least.items():
            self.assertGreaterEqual(figures[key], limit, key)
        return scored

    def test_the_reference_set(self):
        scored = self.scored(
            "reference",
            at_most={"median": 1.2, "p90": 1.8, "width": 3, "wrong": 0.005},
            at_least={"cases": 1492, "coverage": 0.8, "right": 0.9},
        )
        self.assertLessEqual(quantile(memory_errors(scored), 0.5), 1.15)

    def test_applications_outside_the_fit(self):
        # The aims are 1.28 and 2.2. These limits hold the model to what it has reached.
        self.scored(
            "apps-c",
            at_most={"median": 1.325, "p90": 2.4, "coverage": 0.88, "width": 3, "wrong": 0.01},
            at_least={"coverage": 0.75, "right": 0.88},
        )

    def test_published_timings_from_data_sheets(self):
        self.scored(
            "field",
            at_most={"median": 1.5, "p90": 3.5, "wrong": 1 / 16},
            at_least={"coverage": 0.7},
        )

    def test_hardware_models_outside_the_fit(self):
        rows = [row for row in rows_of("published") if row["part"] == "held out"]
        found = sides_of(PROGRAM, rows)
        gpu, speedup = figures_of(found["GPU time"]), figures_of(found["speed-up"])
        self.assertLessEqual(gpu["median"], 1.22)
        self.assertLessEqual(gpu["p90"], 2)
        self.assertTrue(0.75 <= gpu["coverage"] <= 0.88, gpu)
        # The aims are 1.5 and 2.5%. These limits hold the model to what it has reached.
        self.assertLessEqual(speedup["median"], 1.55)
        self.assertLessEqual(speedup["p90"], 3.5)
        self.assertGreaterEqual(speedup["coverage"], 0.7)
        self.assertLessEqual(speedup["wrong"], 0.03)


if __name__ == "__main__":
    unittest.main()
