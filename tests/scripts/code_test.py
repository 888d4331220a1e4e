"""Pasted code means what it means: each case of tests/data/faults/code.json has its answer."""

import json
import subprocess
import sys
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
CASES = json.loads((Path(__file__).parents[1] / "data/faults/code.json").read_text())


def run(workload):
    return subprocess.run(
        [PROGRAM, "-", "--format", "json"],
        input=json.dumps(workload),
        capture_output=True,
        text=True,
    )


class Code(unittest.TestCase):
    def figures(self, done):
        self.assertEqual(done.returncode, 0, done.stderr)
        result = json.loads(done.stdout)["results"][0]
        return {
            "cpu_seconds": result["cpu_seconds"]["mid"],
            "gpu_seconds": result["gpu_seconds"]["mid"],
            "needed_bytes": result["vram"]["needed_bytes"],
            "launches": result["job"]["launches"],
            "verdict": result["verdict"]["kind"],
            "remedy": str([remedy["set"] for remedy in result["remedies"]]),
        }

    def check(self, workload, expect):
        done = run(workload)
        if "never" in expect:
            self.assertIn(done.returncode, (0, 2))
            self.assertNotIn(expect["never"], done.stdout + done.stderr)
            return
        got = self.figures(done)
        for key, wanted in expect.items():
            if key == "like":
                twin = self.figures(run({**workload, **wanted}))
                for figure in ("cpu_seconds", "gpu_seconds", "needed_bytes"):
                    self.assertTrue(1 / 1.1 <= got[figure] / twin[figure] <= 1.1, (got, twin))
            elif key == "verdict":
                self.assertIn(got[key], wanted)
            elif key == "remedy":
                self.assertIn(wanted, got[key])
            else:
                self.assertTrue(wanted[0] <= got[key] <= wanted[1], (key, got[key]))

    def test_each_case(self):
        for case in CASES:
            with self.subTest(case["name"]):
                self.check(case["workload"], case["expect"])


if __name__ == "__main__":
    unittest.main()
