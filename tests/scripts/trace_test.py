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

    def test_two_sizes_give_the_workload_of_a_trace_at_other_values(self):
        self.write(
            "grid.py",
            "import sys\nimport numpy as np\nrows, width = map(int, sys.argv[1:])\n"
            "w = np.ones((width, width))\nflat = (np.ones((rows, width)) @ w).ravel()\n"
            "edge = np.exp(np.zeros(rows + width))\nflat = np.tanh(flat)\n",
        )
        sizes = ["--size", "rows=70,110", "--size", "width=30,50", "--single-run"]
        job = self.trace("grid.py {rows} {width}", *sizes)
        self.assertEqual(job["timed_at"], {"rows": 110, "width": 50})
        self.assertIn("np.tanh(fp64[rows * width])", code_of(job))
        far = self.answer("--set", "rows=3000", "--set", "width=900")["results"][0]
        self.trace("grid.py 3000 900", "--single-run")
        real = self.answer()["results"][0]
        flops = [[s["gpu"]["flops"] for s in r["stages"] if s["on"] == "gpu"] for r in (far, real)]
        self.assertEqual(*flops)
        memory = far["vram"]["needed_bytes"] / real["vram"]["needed_bytes"]
        self.assertAlmostEqual(memory, 1, delta=0.25)
        (self.folder / "trace.json").unlink()
        self.assertIn("two with different", self.refused("grid.py", *sizes, "--size", "k=1,2"))

    def test_noise_in_a_short_time_on_the_host_is_no_growth(self):
        sys.path.insert(0, str(ROOT / "python"))
        from gpuadvise_python.tracer.fold.sizes import with_sizes

        def fitted(*times):
            stages = [[{"name": "log", "at": "a.py:1", "cpu_time": time}] for time in times]
            rest = {"params": {}, "arrays": {}, "traced": {"notes": [], "cpu_time": "1 s"}}
            job = with_sizes([{"n": 20}, {"n": 40}], [rest | {"stages": s} for s in stages])
            return job["stages"][0]["cpu_time"]

        self.assertEqual(fitted("1 ns", "534 us"), "534 us")
        self.assertEqual(fitted("1 ns", "80 ms"), "80 ms")
        self.assertEqual(fitted("1 ms", "4 ms"), "4 * n / 40 ms")
        self.assertEqual(fitted("1 s", "4 s"), "4 * (n / 40)**2 s")

    @needs("scipy")
    def test_a_k_d_tree_moves_to_the_gpu_and_other_searches_are_named(self):
        self.write(
            "near.py",
            "import numpy as np\nfrom scipy.spatial import cKDTree\n"
            "points = np.random.default_rng(0).random((3000, 3))\ntree = cKDTree(points)\n"
            "lag, nearest = tree.query(points[:50], k=4)\none = tree.query(points[0])\n"
            "balls = tree.query_ball_point(points, 0.4)\n",
        )
        job = self.trace("near.py", "--single-run")
        (build,), (search,) = stages_at(job, "near.py:4"), stages_at(job, "near.py:5")
        self.assertEqual(build["code"], ["scipy.spatial.KDTree(fp64[3000, 3])"])
        self.assertEqual(search["code"], ["fp64[3000, 3].query(fp64[3000, 3][:50], k=4)"])
        self.assertIn(build["writes"][0], search["reads"])
        self.assertRegex(stages_at(job, "near.py:6")[0]["code"][0], r"^float\(.*query")
        self.assertRegex(job["traced"]["notes"][0], "query_ball_point take .* CuPy may run")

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
        # Whether `main` takes enough time to be a stage differs from run to run.
        self.cli("trace", "--refresh", "trace.json", "--gpu", "L4")
        self.assertRegex(self.out, r"diffuse .* (arithmetic|memory|launches)")
        self.assertIn("flops", json.dumps(json.loads(self.read())["stages"]))


if __name__ == "__main__":
    unittest.main()
