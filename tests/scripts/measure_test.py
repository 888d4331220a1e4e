"""Checks that the measuring harness does the work and the copies that a row claims."""

import csv
import dataclasses
import importlib.util
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

from tools import score  # noqa: E402

CAN_MEASURE = sys.version_info >= (3, 10) and importlib.util.find_spec("scipy") is not None
if CAN_MEASURE:
    import numpy as np

    from tools.measure import plan, worker

PROGRAM = Path(sys.argv[1]).resolve()
LIBRARIES = {"numpy": "numpy", "pytorch": "torch", "jax": "jax"}
RUNTIMES = [name for name, module in LIBRARIES.items() if importlib.util.find_spec(module)]
OPERATIONS = ROOT / "measurements/operations"


@unittest.skipUnless(CAN_MEASURE, "the harness needs Python 3.10 and SciPy")
class Harness(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.options = worker.Options(self.folder, PROGRAM, self.folder, "cpu", "", 0)

    def runner(self, workload, sizes, runtime="numpy", transfer="once", **extra):
        case = plan.Case(OPERATIONS, workload, sizes, "fp64", runtime, (), json.dumps(extra))
        return worker.make_runner(case, transfer, self.options)

    def same_outputs(self, first, second):
        for runner in (first, second):
            runner.run(keep=True)
        self.assertTrue(first.outputs())
        for name, output in first.outputs().items():
            np.testing.assert_allclose(second.outputs()[name], output)

    def test_a_compiled_loop_gives_what_a_python_loop_gives(self):
        for runtime in set(RUNTIMES) - {"numpy"}:
            with self.subTest(runtime):
                job = "workloads/loop-elementwise.json", "n=9 steps=5", runtime
                compiled = self.runner(*job, loop="compiled")
                self.assertEqual(compiled.job.iterations, 1)
                self.same_outputs(self.runner(*job), compiled)

    def test_streaming_joins_long_results_and_sums_the_others(self):
        for workload in ("workloads/stream-map.json", "workloads/stream-reduce.json"):
            with self.subTest(workload):
                streamed = self.runner(workload, "n=90", gpu={"memory": 900, "context_memory": 0})
                self.assertLess(streamed.piece, 30)
                self.same_outputs(self.runner(workload, "n=90"), streamed)

    def test_the_short_form_steps_on_the_host_under_per_iteration(self):
        job = "workloads/jacobian.json", "m=50 p=3 steps=2"
        on_host = self.runner(*job, transfer="per-iteration")
        self.assertEqual(len(on_host.hosts), 1)
        self.same_outputs(self.runner(*job), on_host)

    def test_a_plan_gives_rows_and_is_not_run_twice(self):
        lines = ["workload,set,precision,runtimes,transfers,extra"]
        lines.append(f"{OPERATIONS}/workloads/loop-stencil.json,n=9 steps=3,fp32,native,once,")
        lines.append(f"{OPERATIONS}/workloads/abs.json,n=9,fp64,numpy,resident once,")
        (self.folder / "plan.csv").write_text("\n".join(lines))
        out = self.folder / "out"
        out.mkdir()
        (out / "host.txt").touch()
        command = [sys.executable, "-B", "-m", "tools.measure", self.folder, "--out", out]
        command += ["--program", PROGRAM, "--cache", out, "--no-gpu", "--warm=0", "--seconds=0"]
        for _ in range(2):
            subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        rows = list(csv.DictReader((out / f"{self.folder.name}.csv").read_text().splitlines()))
        self.assertEqual([row["transfer"] for row in rows], ["once", "resident", "once"])
        self.assertTrue(all(float(row["gpu_seconds"]) > 0 for row in rows))
        journal = map(json.loads, (out / "journal.jsonl").read_text().splitlines())
        self.assertEqual([entry["doubts"] for entry in journal if len(entry) > 1], [[], []])

    def test_each_native_port_computes_what_its_workload_says(self):
        cases = [
            c for path in ROOT.glob("measurements/*/plan.csv") for c in plan.read_plan(path.parent)
        ]
        ported = {case.workload: case for case in reversed(cases) if case.runtime == "native"}
        with mock.patch.dict("os.environ", PORTS_CACHE_DIR=str(self.folder)):
            for case in ported.values():
                sizes = " ".join(f"{name}=6" for name in case.spec("once")["params"])
                with self.subTest(case.workload):
                    port = dataclasses.replace(case, sizes=sizes, precision="fp64")
                    runners = [
                        worker.make_runner(
                            dataclasses.replace(port, runtime=name), "once", self.options
                        )
                        for name in ("native", "numpy")
                    ]
                    self.same_outputs(*runners)


class Data(unittest.TestCase):
    def test_extra_keeps_the_named_profile_and_pattern(self):
        spec = {"gpu": "T4", "transfer": "per-batch", "threads": 8}
        score.merge_extra(spec, {"gpu": {"memory": 1}, "transfer": {"overlap": True}, "threads": 2})
        self.assertEqual(spec["gpu"], {"profile": "T4", "memory": 1})
        self.assertEqual(spec["transfer"], {"pattern": "per-batch", "overlap": True})
        self.assertEqual(spec["threads"], 2)

    def test_every_row_can_be_measured_again_from_its_plan(self):
        for plan in ROOT.glob("measurements/*/plan.csv"):
            keys = ("workload", "set", "precision", "extra")
            rows = score.load(plan.parent.glob("timings*.csv"))
            measured = {(*(r[k] for k in keys), r["runtime"], r["transfer"]) for r in rows}
            planned = {
                (*(line[k] for k in keys), runtime, transfer)
                for line in csv.DictReader(plan.read_text().splitlines())
                for runtime in line["runtimes"].split()
                for transfer in line["transfers"].split()
            }
            self.assertEqual(measured - planned, set(), plan)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
