"""What `trace` writes for a program, and what the report says of it."""

import json
import re
import shutil
import sys
import unittest

from trace_folder import ROOT, InFolder, code_of, needs, stages_at

RELAX = ("--function", "relax")


@needs("numpy")
class NumPy(InFolder):
    def test_a_line_is_a_stage_in_its_loop(self):
        job = self.trace("relax.py 5000 40", *RELAX)
        self.assertEqual(job["params"], {"steps": 40})
        self.assertEqual(
            code_of(job),
            [
                "0.5 * (fp64[5000][2:] + fp64[5000][:-2])",
                "bool(np.abs(fp64[4998] - fp64[5000][1:-1]).max() < 1e-30)",
                "fp64[5000][1:-1] = fp64[4998]",
            ],
        )
        (store,) = stages_at(job, "relax.py:13")
        self.assertEqual((store["loops"], store["writes"]), (["steps"], ["u"]))
        self.assertEqual((job["arrays"]["u"], job["outputs"]), ([5000], ["u"]))
        # The rod, the last step's `new`, the sum, and the half of it.
        self.assertEqual(stages_at(job, "relax.py:10")[0]["holds"], 8 * (5000 + 3 * 4998))
        self.assertEqual(self.out.count("sum "), 1)
        self.assertIn("CPU-only", self.out)
        self.assertNotRegex(self.read(), r'"/')

    def test_the_file_does_not_grow_with_the_trips(self):
        short = code_of(self.trace("relax.py 500 10", *RELAX))
        job = self.trace("relax.py 500 50000", *RELAX)
        self.assertEqual((code_of(job), job["params"]["steps"]), (short, 50000))
        self.assertEqual([stage["loops"] for stage in job["stages"]], [["steps"]] * 3)

    def test_the_report_names_the_line_that_waits(self):
        self.trace("relax.py 5000 40", *RELAX)
        self.assertRegex(self.out, r"Waits +relax.py:11 \(40 times\)")
        answer = self.answer("--set", "steps=400")
        lines = {line["at"]: line for line in answer["traced"]["lines"]}
        self.assertEqual((lines["relax.py:11"]["waits"], lines["relax.py:10"]["waits"]), (400, 0))
        names = [remedy["name"] for remedy in answer["results"][0]["remedies"]]
        self.assertIn("run relax.py:11 on every tenth trip only", names)
        page = self.cli("trace.json", "--gpu", "L4", "--format", "html")
        self.assertRegex(page, r" 40 +11 │         if np.abs\(new - u\[1:-1\]\).max\(\) &lt; 1e-30")
        self.assertIn("│             break", page)

    def test_only_the_part_that_pays_is_offloaded(self):
        self.write(
            "mixed.py",
            "import numpy as np\n"
            "a = np.ones((900, 900), dtype=np.float32)\n"
            "for _ in range(8):\n"
            "    a = np.tanh(a @ a)\n"
            "x = np.ones(3)\n"
            "for _ in range(2000):\n"
            "    x = np.sin(x) + 1\n"
            "print(a[0, 0], x)\n",
        )
        self.trace("mixed.py")
        remedies = self.answer()["results"][0]["remedies"]
        (part,) = (remedy for remedy in remedies if remedy["ids"] == ["offload-part"])
        self.assertEqual(part["set"]["stages.mixed.py:7.on"], "host")
        self.assertNotIn("stages.mixed.py:4.on", part["set"])

    def test_results_are_unchanged(self):
        plain = self.run_words(sys.executable, "styles.py", "--", "[a,b]")
        job = self.trace("styles.py -- [a,b]", "--single-run")
        self.assertEqual(self.out[: len(plain)], plain)
        self.assertIn("run once", self.err)
        self.assertEqual(job["params"][stages_at(job, "styles.py:54")[0]["loops"][0]], 8)
        self.assertFalse([line for line in code_of(job) if "this line" in line])

    def test_a_size_becomes_a_param(self):
        job = self.trace("relax.py {n} 20", "--size", "n=3000,6000", *RELAX)
        self.assertEqual(code_of(job)[2], "fp64[n][1:-1] = fp64[n - 2]")
        self.assertEqual((job["params"]["n"], job["timed_at"]), (6000, {"n": 6000}))
        near, far = (self.answer("--set", f"n={n}")["results"][0] for n in (6000, 60_000_000))
        self.assertAlmostEqual(far["vram"]["needed_bytes"] / (32 * 6e7), 1, delta=0.2)
        spread = [r["cpu_seconds"]["high"] / r["cpu_seconds"]["low"] for r in (near, far)]
        self.assertGreater(spread[1], spread[0])
        self.assertIn("{m}", self.cli("trace", "--size", "m=1,2", "--", "relax.py", status=2))

    def test_memory_grows_with_the_batch_and_not_with_the_weights(self):
        self.write(
            "layer.py",
            "import sys\nimport numpy as np\nw, rows = np.ones((500, 500)), int(sys.argv[1])\n"
            "for _ in range(960 // rows):\n    y = np.ones((rows, 500)) @ w\n",
        )
        job = self.trace("layer.py {rows}", "--size", "rows=8,24", "--single-run")
        self.assertEqual(job["params"]["trips_4"], "960 / rows")
        self.assertEqual(stages_at(job, "layer.py:5")[0]["holds"], "2000000 + 288000 * rows / 24")

    def test_a_size_that_the_data_decide_is_a_wait(self):
        self.write(
            "reset.py",
            "import numpy as np\nx = np.ones((8, 4))\nfor limit in 0, 2:\n"
            "    done = x[:, 0] > limit\n    x[done] = np.zeros((done.sum(), 4))\n",
        )
        code = code_of(self.trace("reset.py", "--single-run"))
        self.assertIn("fp64[8, 4][bool[8]] = np.zeros((8, 4))", code)
        self.assertEqual(code.count("int(int64[()])"), 2)
        self.assertFalse([line for line in code if "unknown" in line])

    def test_an_unknown_operation_is_named(self):
        self.write("odd.py", "import numpy as np\nprint(np.linalg.tensorinv(np.eye(400), 1).sum())")
        job = self.trace("odd.py")
        self.assertIn("unknown('np.linalg.tensorinv'", code_of(job)[0])
        self.assertRegex(self.out, r"Unknown +odd.py:2 np.linalg.tensorinv")
        self.assertLess(int(job["traced"]["accounted"].rstrip("%")), 90)

    def test_modules_imports_and_plain_python(self):
        self.write("tool/__init__.py", "import time\ntime.sleep(0.5)\n")
        self.write("tool/work.py", "def double(x):\n    return x * 2\n")
        self.write(
            "tool/__main__.py",
            "import numpy as np\nfrom .work import double\nx = double(np.ones(9))\n"
            "total = 0\nfor i in range(300_000):\n    total += i % 7\nprint(total, x.sum())\n",
        )
        job = self.trace("-u -m tool")
        self.assertEqual(
            set(job["traced"]["sources"]), {"tool/__init__.py", "tool/__main__.py", "tool/work.py"}
        )
        self.assertEqual(stages_at(job, "work.py:2")[0]["code"], ["fp64[9] * 2"])
        self.assertEqual(stages_at(job, "__main__.py:5")[0]["on"], "host")
        self.assertGreater(self.answer()["traced"]["start_up_seconds"], 0.5)

    @needs("scipy")
    def test_a_call_without_a_twin_forces_copies(self):
        job = self.trace("fit.py", "--function", "fit")
        self.assertRegex(self.out, r"Host only +fit.py:13 scipy.optimize.least_squares")
        (line,) = (line for line in self.answer()["traced"]["lines"] if line["at"] == "fit.py:13")
        self.assertGreaterEqual(line["copy_bytes"], 8 * 3000 * job["params"]["residuals_calls"])

    @needs("scipy")
    def test_an_iterative_solver_has_its_iterations(self):
        code = code_of(self.trace("fit.py", "--function", "solve"))
        self.assertEqual(code[0], "for _ in range(25):")
        self.assertEqual(code[1], "    csr(fp64[3000, 3000], 8998, banded=True) @ fp64[3000]")


class Frameworks(InFolder):
    def check(self, script, function, trips):
        job = self.trace(script, "--function", function, "--single-run")
        self.assertRegex(self.out, r"^\d\.\d{5}\n")
        self.assertIn(trips, job["params"].values())
        self.assertFalse([line for line in code_of(job) if "unknown" in line])
        return job

    @needs("torch")
    def test_pytorch(self):
        job = self.check("train.py", "train", 6)
        self.assertEqual(job["runtime"], "pytorch")
        self.assertTrue(stages_at(job, "train.py:11")[0]["code"])

    @needs("jax")
    def test_jax(self):
        job = self.check("descend.py", "descend", 7)
        self.assertEqual(job["runtime"], "jax")
        self.assertIn("tanh", " ".join(stages_at(job, "descend.py:16")[-1]["code"]))


@unittest.skipUnless(shutil.which("cc"), "needs a C compiler")
class Compiled(InFolder):
    def test_the_manual_s_example(self):
        source = ROOT / "examples/heat.c"
        self.run_words("cc", "-O2", "-fopenmp", source, "-o", "heat", "-lm")
        self.cli("trace", "--gpu", "L4", "--", "./heat", "1000", "200")
        job = json.loads(self.read())
        self.assertTrue(job["traced"]["compiled"])
        self.assertRegex(self.out, r"Fill in +flops, bytes")
        if "perf" in str(job["traced"].get("notes")):
            self.assertEqual([stage["name"] for stage in job["stages"]], ["the whole program"])
            return
        self.assertRegex(self.out, r"diffuse .* no counts")
        manual = (ROOT / "docs/trace.md").read_text()
        added = json.loads("{" + re.search(r'(?s)```json\n("params".*?)```', manual)[1] + "}")
        counts = {stage.pop("name"): stage for stage in added.pop("stages")}
        for stage in job["stages"]:
            stage.update({**counts.get(stage["name"], {}), "cpu_time": stage["cpu_time"]})
        self.write("trace.json", json.dumps(job | added))
        self.assertNotIn("Fill in", self.cli("trace", "--refresh", "trace.json", "--gpu", "L4"))
        self.assertIn("flops", json.dumps(json.loads(self.read())["stages"]))


if __name__ == "__main__":
    unittest.main()
