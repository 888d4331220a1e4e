"""Runs the scripts that `gpuadvise bench` writes, and checks what they compute, copy and record.

    bench_test.py PROGRAM [--gpu] [--runtime NAME] [unittest's arguments]

A runtime that is not installed is skipped. With --gpu the scripts' GPU versions are checked too.
"""

import argparse
import ast
import importlib.util
import itertools
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import types
import unittest
from collections import Counter
from pathlib import Path
from unittest import mock

try:
    import numpy as np
    import scipy.ndimage
    import scipy.signal
    import scipy.special
except ImportError:
    sys.exit(77)

parser = argparse.ArgumentParser()
parser.add_argument("program", type=lambda path: str(Path(path).resolve()))
parser.add_argument("--gpu", action="store_true")
parser.add_argument("--runtime", action="append")
OPTIONS, UNITTEST_ARGUMENTS = parser.parse_known_args()
DATA = Path(__file__).resolve().parents[1] / "data"
OPERATIONS = json.loads((DATA / "bench/operations.json").read_text())
MODULES = {"numpy": "numpy", "jax": "jax", "pytorch": "torch", "numba": "numba"}
RUNTIMES = [name for name, module in MODULES.items() if importlib.util.find_spec(module)]
RUNTIMES += ["native"] if shutil.which("c++") and sys.platform == "linux" else []
RUNTIMES = OPTIONS.runtime or RUNTIMES
SIDES = [False, True] if OPTIONS.gpu else [False]


def gpuadvise(*arguments, text=None):
    done = subprocess.run([OPTIONS.program, *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def script_for(workload, **changes):
    """The workload's script, as a module."""
    module = types.ModuleType("script")
    sys.modules["script"] = module
    module.text = gpuadvise("bench", "-", text=json.dumps({**workload, **changes}))
    exec(compile(module.text, "bench.py", "exec"), vars(module))
    return module


def run_once(script, gpu):
    """The inputs that the script made, and the outputs of one run on them."""
    job = script.job()
    inputs = job.arrays()
    job = job._replace(arrays=lambda: {name: array.copy() for name, array in inputs.items()})
    runner = script.Runner(job, gpu)
    runner.run(keep=True)
    return inputs, {name: np.asarray(array) for name, array in runner.outputs().items()}


def scatter_add(x, index, values):
    x = x.copy()
    np.add.at(x, index, values)
    return x


def conv2d(x, w, stride=1, padding=0):
    if x.ndim == 2:
        return scipy.signal.correlate(x, w, "valid")
    x = np.pad(x, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    planes = [[scipy.signal.correlate(one, taps, "valid")[0] for taps in w] for one in x]
    return np.array(planes)[:, :, ::stride, ::stride]


def plain_numpy(inputs):
    """The names of array code as NumPy and SciPy define them, with no script in between."""
    names = {**vars(np.linalg), **vars(np), **vars(np.fft), "np": np, "bool": bool}
    names.update({n: getattr(scipy.special, n) for n in ("erf", "erfc", "softmax", "logsumexp")})
    names.update(
        rsqrt=lambda x: x**-0.5,
        sigmoid=scipy.special.expit,
        relu=lambda x: x * (x > 0),
        lstsq=lambda a, b: np.linalg.lstsq(a, b, rcond=None)[0],
        gaussian_filter=scipy.ndimage.gaussian_filter,
        conv2d=conv2d,
        scatter_add=scatter_add,
    )
    return {**names, **inputs}


class Results(unittest.TestCase):
    def same(self, got, expected, tolerance=1e-6):
        self.assertEqual(got.shape, np.shape(expected))
        np.testing.assert_allclose(got * 1.0, expected * 1.0, tolerance, tolerance)

    def test_every_operation_gives_what_numpy_gives(self):
        for runtime in RUNTIMES:
            cases = OPERATIONS["loops"]
            if runtime == "numba":  # it takes a second to compile each loop
                cases = cases[:35] + ["sum(A)", "A.sum(axis=0)", "v[i]"]
            elif runtime != "native":
                cases = cases + OPERATIONS["libraries"]
            cases = [[case, case] if isinstance(case, str) else case for case in cases]
            code = [f"out{k} = {case[0]}" for k, case in enumerate(cases)]
            workload = {key: OPERATIONS[key] for key in ("params", "arrays")}
            workload.update(stages=[{"code": code}], outputs=[line.split()[0] for line in code])
            script = script_for(workload, runtime=runtime)
            for gpu in SIDES:
                with self.subTest(runtime=runtime, gpu=gpu):
                    inputs, outputs = run_once(script, gpu)
                    names = plain_numpy({**OPERATIONS["params"], **inputs})
                    for k, (written, meant) in enumerate(cases):
                        with self.subTest(written):
                            self.same(outputs[f"out{k}"], eval(meant, names))

    def test_statements_and_loops_give_what_numpy_gives(self):
        stencil = "u[1:-1, 1:] = h * (u[2:, 1:] + u[:-2, :-1])"
        stages = [
            {"name": "start", "each": "job", "code": ["h, k = 0.5, u.shape[0] // 2", "s = 0 * b"]},
            {"name": "stencil", "repeat": 2, "code": stencil},
            {"name": "edges", "code": ["edge = u[0] * 2", "u[0] = 1", "u[::2, k] += u[1::2, 0]"]},
            {"name": "check", "on": "host", "runtime": "numpy", "code": "b[0] = mean(edge)"},
            {"name": "swap", "code": ["a, b = b, a + 1", "s += a / k", "a = u @ a / k"]},
            {"name": "end", "each": "job", "code": "total = sum(s)"},
        ]
        workload = {"arrays": {"u": [8, 8], "a": [8], "b": [8]}, "stages": stages, "iterations": 3}
        workload.update(outputs=["u", "a", "b", "total"], precision="fp32")
        order = [stages[0], *3 * [stages[1], *stages[1:5]], stages[5]]
        lines = [line for stage in order for line in np.atleast_1d(stage["code"]).tolist()]
        runs = [(False, "once"), (True, {"pattern": "per-iteration", "pinned": True})]
        for runtime in RUNTIMES:
            for gpu, transfer in runs[: len(SIDES)]:
                with self.subTest(runtime=runtime, gpu=gpu):
                    script = script_for(workload, runtime=runtime, transfer=transfer)
                    inputs, outputs = run_once(script, gpu)
                    names = plain_numpy(inputs)
                    exec("\n".join(lines), names)
                    for name, output in outputs.items():
                        self.assertEqual(output.dtype, np.float32)
                        self.same(output, names[name], 1e-4)

    def test_loops_functions_and_waits_in_code_give_what_python_gives(self):
        code = """
def damped(x, by=0.5):
    x = x * by
    return x + 1
def fill(row, value):
    row[1:] = value
before = x
for _ in range(50):
    x, y = damped(y), x + 1 / (1 + x)
    for _ in range(30):
        y = y * 0.99
    y = y / float(y.max())
fill(u, y[0])
np.add(x, before, out=y)
u[2] += u[0]
"""
        workload = {"arrays": {"x": [7], "y": [7], "u": [5]}, "stages": [{"code": code}]}
        for runtime, gpu in itertools.product(RUNTIMES, SIDES):
            with self.subTest(runtime=runtime, gpu=gpu):
                script = script_for(workload, runtime=runtime, outputs=["x", "y", "u"])
                inputs, outputs = run_once(script, gpu)
                names = plain_numpy(inputs)
                exec(code, {**names, "max": max}, names)
                for name, output in outputs.items():
                    self.same(output, names[name])

    def test_typed_operands_are_made_up_within_what_the_calls_accept(self):
        code = ["fp32[9, 4][int64[500]] * fp32[4, 500].T", "cholesky(fp64[6, 6])"]
        stages = [{"code": code, "at": "a.py:1", "reads": ["x"], "writes": ["y"], "loops": [2.5]}]
        workload = {"arrays": {"x": [3], "y": [2]}, "stages": stages, "outputs": ["y"]}
        for runtime, gpu in itertools.product(set(RUNTIMES) - {"native", "numba"}, SIDES):
            with self.subTest(runtime=runtime, gpu=gpu):
                runner = (script := script_for(workload, runtime=runtime)).Runner(script.job(), gpu)
                runner.run(keep=True)
                self.assertEqual(runner.outputs()["y"].shape, (2,))
                results = [name for name in runner.held[runner.device] if "unread" in name]
                self.assertEqual(len(results), 2 if runtime == "jax" else 0)
                for name in results:
                    self.assertTrue(np.isfinite(runner.fetch(None, name)).all())

    def test_scatters_masks_and_sparse_transposes(self):
        code = ["np.add.at(h, i, x)", "x[x > 0.5] = 0", "h[::-1] += 1", "h[i] = 2", "y = Q.T @ h"]
        code += ["y[y > 1] *= -1"]
        arrays = {"h": [9], "x": [4], "i": {"shape": [4], "dtype": "int64", "fill": "index"}}
        arrays["Q"] = {"shape": [9, 5], "nonzeros": 20, "pattern": "random"}
        workload = {"arrays": arrays, "stages": [{"code": code}], "outputs": ["x", "y"]}
        for runtime in set(RUNTIMES) - {"native", "numba"}:
            for gpu in SIDES:
                with self.subTest(runtime=runtime, gpu=gpu):
                    inputs, outputs = run_once(script_for(workload, runtime=runtime), gpu)
                    names = plain_numpy(inputs)
                    exec("\n".join(code), names)
                    for name, output in outputs.items():
                        self.same(output, names[name])

    def test_batches_with_a_short_last_one(self):
        workload = {"arrays": {"x": ["batch", 3], "w": [3]}, "items": 23, "outputs": ["y"]}
        workload["stages"] = [{"code": "y = (x * w)[1:] / batch + len(x)"}]
        workload["batch_size"] = {"cpu": 5, "gpu": 7}
        runs = [(False, "per-batch")]
        if OPTIONS.gpu:
            runs += [(True, "resident"), (True, {"pattern": "once", "overlap": True})]
            runs += [(True, {"pattern": "per-batch", "pinned": True, "overlap": True})]
        for runtime in RUNTIMES:
            for gpu, transfer in runs:
                with self.subTest(runtime=runtime, transfer=transfer, gpu=gpu):
                    script = script_for(workload, runtime=runtime, transfer=transfer)
                    script.uniform_array = np.ones
                    last = 2 if gpu else 3
                    expected = np.full((last - 1, 3), 1 / last + last)
                    self.same(run_once(script, gpu)[1]["y"], expected)

    def test_half_precisions_and_a_library_for_each_stage(self):
        libraries = sorted(set(RUNTIMES) - {"native", "numba"})
        stages = [{"code": "x = x * 2"}]
        stages += [{"on": "host", "runtime": name, "code": "x[1:] += 1"} for name in libraries]
        workload = {"arrays": {"x": [3]}, "stages": stages, "outputs": ["x"], "iterations": 2}
        precisions = ["fp16", "bf16"] if importlib.util.find_spec("ml_dtypes") else ["fp16"]
        for runtime, precision, gpu in itertools.product(libraries, precisions, SIDES):
            with self.subTest(runtime=runtime, precision=precision, gpu=gpu):
                script = script_for(workload, runtime=runtime, precision=precision)
                inputs, outputs = run_once(script, gpu)
                self.assertEqual(outputs["x"].itemsize, 2)
                expected = 4 * inputs["x"].astype(float) + 3 * len(libraries) * np.array([0, 1, 1])
                self.same(outputs["x"].astype(float), expected, 0.05)

    def test_names_that_clash_are_renamed_and_text_stays_text(self):
        attack = '"""); __import__("sys").exit(1) # \n\\ */ é'
        arrays = {name: [4] for name in ("xp", "row", "double", "NAN", "Runner")}
        code = "time = xp + row * double + NAN * Runner * range + math # " + attack.split("\n")[0]
        workload = {"name": attack, "params": {"range": 2, "math": 3}, "arrays": arrays}
        workload["stages"] = [{"name": attack, "code": code}, {"name": "x\n" + attack, "flops": 1}]
        workload["outputs"] = ["time"]
        for runtime in set(RUNTIMES) & {"numpy", "native", "numba"}:
            with self.subTest(runtime):
                script = script_for(workload, runtime=runtime)
                self.assertTrue(script.text.isascii())
                names = {getattr(node, "id", "") for node in ast.walk(ast.parse(script.text))}
                self.assertNotIn("__import__", names)
                self.assertIn("__import__", script.job().cpu.full.phases["iteration"][0].name)
                x, outputs = run_once(script, False)
                expected = x["xp"] + x["row"] * x["double"] + x["NAN"] * x["Runner"] * 2 + 3
                self.same(outputs["time"], expected)


class Harness(unittest.TestCase):
    """With NumPy in the GPU's place, and a clock that counts calls and copied elements."""

    workload = {
        "runtime": "numpy",
        "arrays": {"x": ["batch"], "w": [1]},
        "stages": [
            {"name": "first", "each": "batch", "code": "t = x * w"},
            {"name": "step", "repeat": 5, "code": "t = t + w"},
        ],
        "outputs": ["t"],
        "iterations": 7,
        "items": 34,
        "batch_size": 4,
    }

    def runner(self, **changes):
        script, events = script_for(self.workload, **changes), Counter()

        class Counting(script.NumPy):
            def __init__(self, gpu, *settings):
                super().__init__(False, *settings)

            def bind(self, function, in_parts):
                return lambda *x: events.update(calls=1) or function(self, *x)

            def put(self, array, name):
                events["up " + name] += array.size
                return array.copy()

            def get(self, array, name):
                events["down " + name] += array.size
                return array.copy()

            def use_stream(self, number):
                self.lane = number
                events[f"stream {number}"] += 1

        script.time = types.SimpleNamespace(perf_counter=lambda: sum(events.values()))
        job = script.job()
        runner = script.Runner(job._replace(gpu=job.gpu._replace(runtime=Counting)), gpu=True)
        events.clear()
        return runner, events

    def test_each_pattern_copies_what_it_should(self):
        calls = {"calls": 9 * (1 + 7 * 5)}
        once = {**calls, "up x": 34, "up w": 1, "down t": 34}
        for transfer, expected in [
            ("resident", calls),
            ("once", once),
            ("per-batch", once),
            ("per-iteration", {**once, "up w": 9 * 7, "up t": 34 * 6, "down t": 34 * 7}),
            ({"pattern": "per-batch", "overlap": True}, {**once, "stream 0": 4, "stream 1": 5}),
        ]:
            with self.subTest(transfer):
                runner, events = self.runner(transfer=transfer)
                runner.run()
                self.assertEqual(dict(events), expected)

    def test_a_sample_scales_up_to_the_whole_job(self):
        for transfer in ("resident", "once", "per-batch", "per-iteration"):
            with self.subTest(transfer):
                runner, events = self.runner(transfer=transfer)
                whole = runner.run()
                self.assertFalse(runner.sampled)
                events.clear()
                self.assertEqual(runner.run(most=2), whole)
                self.assertTrue(runner.sampled)
                self.assertLess(events["calls"], 20)

    def test_shared_loops_and_branches_count_by_their_means(self):
        stages = [
            {"name": "outer", "loops": [10], "code": "t = x * w"},
            {"name": "mean", "loops": [10, 2.5], "code": "t = t + w"},
            {"name": "branch", "loops": [10, 0.1], "code": "t = t - w"},
        ]
        for most in (math.inf, 2):
            runner, events = self.runner(stages=stages, transfer="resident", items=4, iterations=1)
            self.assertAlmostEqual(runner.run(most), 10 * (1 + 2.5 + 0.1))
            self.assertEqual(runner.sampled, most == 2)

    def test_every_stage_gets_a_time_and_a_failed_gpu_keeps_the_cpus(self):
        last = {"name": "last", "each": "job", "code": "total = sum(t)"}
        script = script_for(self.workload, stages=[*self.workload["stages"], last])
        script.describe_gpu = lambda: {"name": "a card"}
        job = script.job()
        job = job._replace(gpu=job.gpu._replace(runtime=lambda *_: 1 / 0))
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "measured.json")
            with mock.patch("sys.argv", ["bench.py", f"--out={out}", "--seconds=0.1"]):
                with self.assertRaisesRegex(SystemExit, "Out of memory"):
                    script.main(job, script.WORKLOAD, [], least_bytes=1e30)
                self.assertFalse(out.exists())
                with self.assertRaisesRegex(SystemExit, "GPU run failed: ZeroDivisionError"):
                    script.main(job, script.WORKLOAD, [], least_bytes=0)
                record = json.loads(out.read_text())
                out.write_text("my notes")
                with self.assertRaises(SystemExit):
                    script.main(job, script.WORKLOAD, [], least_bytes=0)
                self.assertEqual(out.read_text(), "my notes")
        self.assertNotIn("gpu_seconds", record)
        self.assertEqual([stage["cpu_seconds"] > 0 for stage in record["stages"]], [True] * 3)


class RoundTrip(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.script, self.out = Path(folder.name, "bench.py"), Path(folder.name, "measured.json")

    def measure(self, case, *settings):
        gpuadvise("bench", case, "--out", self.script, *(f"--set={one}" for one in settings))
        command = [sys.executable, self.script, "--out", self.out, "--seconds", "0.2"]
        subprocess.run(command + ([] if OPTIONS.gpu else ["--cpu-only"]), check=True)
        return json.loads(self.out.read_text())

    def answer(self, case, *arguments):
        return json.loads(gpuadvise(case, "--measured", self.out, "--format", "json", *arguments))

    def test_a_long_job_is_sampled_and_anchors_the_answer(self):
        case = Path(self.script.parent, "job.json")
        workload = {"params": {"n": 1000}, "arrays": {"x": ["n"]}, "runtime": "numpy"}
        workload.update(stages=[{"name": "step", "code": "x = cos(x)"}], iterations=1e12)
        case.write_text(json.dumps({**workload, "gpu": "RTX 4090", "outputs": ["x"]}))
        record = self.measure(case)
        self.assertTrue(record["sampled"])
        self.assertEqual("gpu_seconds" in record, OPTIONS.gpu)
        self.assertGreater(record["stages"][0]["cpu_seconds"], 0)
        self.assertGreaterEqual(record["machine"]["cpu"]["threads"], 1)

        answer = self.answer(case)
        self.assertEqual(answer["measured"]["cpu_seconds"]["measured"], record["cpu_seconds"])
        self.assertIn("sample", answer["measured"]["notes"][0])
        anchored = answer["results"][0]["cpu_seconds"]["mid"]
        self.assertTrue(math.isclose(anchored, record["cpu_seconds"], rel_tol=0.01))
        doubled = self.answer(case, "--set", "iterations=2e12")["results"][0]["cpu_seconds"]["mid"]
        self.assertTrue(math.isclose(doubled, 2 * anchored, rel_tol=0.01))

    def test_a_measurement_lapses_when_the_code_in_a_file_changes(self):
        source, case = self.out.with_name("fit.py"), self.out.with_name("job.json")
        source.write_text("N = 3\ndef step(x):\n    for _ in range(N):\n        x += 1\n")
        stage = {"code": {"file": "fit.py", "function": "step"}}
        workload = {"arrays": {"x": [99]}, "stages": [stage], "runtime": "numpy", "gpu": "T4"}
        case.write_text(json.dumps({**workload, "outputs": ["x"]}))
        record = self.measure(case)
        source.write_text("# A remark.\n" + source.read_text())
        measured = self.answer(case)["measured"]
        self.assertEqual(measured["cpu_seconds"]["measured"], record["cpu_seconds"])
        source.write_text(source.read_text().replace("N = 3", "N = 300"))
        with self.assertRaisesRegex(AssertionError, "the code in '.*fit.py' has changed"):
            self.answer(case)

    def test_real_decisions(self):
        for name, settings, note in [
            ("xpcs-fit-database", ["jacobian=[2,30,30,7]"], "polynomial"),
            ("blur-nvme", ["h=20", "w=30"], "left out stage 'read' and 1 more"),
            ("sampler-9-workers", ["n=100"], "one process"),
        ]:
            with self.subTest(name):
                case = DATA / "cases" / f"{name}.json"
                record = self.measure(case, "runtime=numpy", *settings)
                self.assertTrue(record["cpu"]["finite"])
                measured = self.answer(case)["measured"]
                self.assertIn(note, " ".join(measured["notes"]))
                self.assertEqual("cpu_seconds" in measured, not record["left_out"])
                self.assertEqual(len(measured["stages"]), len(record["stages"]))


if __name__ == "__main__":
    os.environ.setdefault("JAX_DEFAULT_MATMUL_PRECISION", "highest")
    print("Runtimes:", *RUNTIMES)
    unittest.main(argv=[sys.argv[0], *UNITTEST_ARGUMENTS], warnings="ignore")
