"""Small jobs on hardware that people reported, each with its answer and the report behind it."""

import json
import subprocess
import sys
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
CASES = Path(__file__).resolve().parents[1] / "data" / "faults" / "hardware.json"


class ReportedHardware(unittest.TestCase):
    def check(self, key, wanted, result):
        if key == "verdict":
            self.assertIn(result["verdict"]["kind"], wanted)
        elif key == "warns":
            self.assertRegex(" ".join(result["warnings"]), "|".join(wanted))
        elif key == "remedy":
            name, value = wanted.split("=")
            self.assertIn(value, [remedy["set"].get(name) for remedy in result["remedies"]])
        else:
            got = result["vram"][key] if key == "needed_bytes" else result[key]["mid"]
            self.assertTrue(wanted[0] <= got <= wanted[1], f"{key} is {got}")

    def test_every_case(self):
        for case in json.loads(CASES.read_text("utf-8")):
            with self.subTest(case["name"], why=case["why"]):
                command = [PROGRAM, "-", "--format", "json"]
                text = json.dumps(case["workload"])
                done = subprocess.run(
                    command, input=text, capture_output=True, text=True, check=False
                )
                self.assertEqual(done.returncode, 0, done.stderr)
                for key, wanted in case["expect"].items():
                    self.check(key, wanted, json.loads(done.stdout)["results"][0])


if __name__ == "__main__":
    unittest.main()
