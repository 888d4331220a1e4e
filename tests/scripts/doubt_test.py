"""No confident wrong answer: what a file leaves out, and what cannot be."""

import json
import re
import unittest

from decision_folder import ROOT, InFolder

GUARDS = {c["name"]: c for c in json.loads((ROOT / "tests/data/faults/guards.json").read_text())}
HARDWARE = {"cpu": "EPYC 7763", "gpu": "A100 SXM4 80GB"}


class Doubt(InFolder):
    def answer(self, workload, *words):
        self.write("job.json", json.dumps(workload))
        return json.loads(self.cli("job.json", "--format", "json", *words))

    def result(self, workload, *words):
        return self.answer(workload, *words)["results"][0]

    def test_each_guard(self):
        for name, case in GUARDS.items():
            with self.subTest(name):
                result, expect = self.result(case["workload"]), case["expect"]
                found = {
                    "verdict": [result["verdict"]["kind"]],
                    "cause": result["causes"][0]["kind"],
                }
                for key in found.keys() & expect.keys():
                    self.assertEqual(found[key], expect[key])
                for word in expect.get("warns", []):
                    self.assertIn(word, " ".join(result["warnings"]))
                self.assertIn(expect.get("remedy", ""), str([r["set"] for r in result["remedies"]]))

    def test_the_other_answer_stands_under_the_verdict_until_the_key_is_given(self):
        for name, stated in {
            "no-outputs": {"outputs": []},
            "numpy-code-without-runtime": {"runtime": "native", "precision": "fp64"},
            "jax-without-precision": {"precision": "fp64"},
        }.items():
            with self.subTest(name):
                workload = GUARDS[name]["workload"]
                result = self.result(workload)
                other = result["alternatives"][0]
                self.assertRegex(self.cli("job.json").split("\n\n")[1], "^Warning +The file names")
                meant = self.result({**workload, **other["set"]})
                self.assertEqual(other["speedup"], meant["speedup"])
                complete = self.result({**workload, **stated})
                self.assertEqual(complete["warnings"], [])
                self.assertEqual(complete["speedup"], result["speedup"])

    def test_complete_files_get_no_noise(self):
        for case in sorted((ROOT / "tests/data/cases").glob("*.json")):
            for row in json.loads(self.cli(case, "--format", "json"))["results"]:
                self.assertEqual((row["alternatives"], row["cannot_tell"]), ([], None), case.name)

    def test_counts_without_arrays(self):
        job = {**HARDWARE, "precision": "fp64", "stages": [{"flops": 1e9, "bytes": 8e9}]}
        self.assertEqual(self.result(job)["alternatives"][0]["verdict"], "cpu-only")
        self.assertEqual(self.result({**job, "transfer": "resident"})["warnings"], [])

    def test_a_sparse_matrix_without_a_pattern(self):
        matrix = {"shape": [2e7, 2e7], "nonzeros": 1e8}
        job = {
            **HARDWARE,
            "runtime": "numpy",
            "transfer": "resident",
            "arrays": {"A": matrix, "x": [2e7]},
            "stages": [{"code": "y = A @ x"}],
        }
        self.assertIn("random pattern", " ".join(self.result(job)["assumptions"]))
        matrix["pattern"] = "random"
        self.assertNotIn("pattern", " ".join(self.result(job)["assumptions"]))

    def test_a_time_alone_tells_nothing_anywhere(self):
        job = {**GUARDS["time-alone"]["workload"], "scenarios": [{"set": {"iterations": 9}}]}
        answer = self.answer(job)
        self.assertEqual(answer["scenarios"][0]["results"][0]["verdict"]["text"], "Cannot tell")
        self.assertEqual(answer["results"][0]["remedies"], [])
        self.assertRegex(self.cli("job.json"), r'(?s)^Cannot tell\n.*Add its "code"')
        self.assertIn("a time alone", self.cli("sweep", "job.json", "--over", "iterations=1,9"))

    def test_a_slight_stage_with_only_a_time_takes_no_verdict_back(self):
        job = {
            **HARDWARE,
            "runtime": "numpy",
            "arrays": {"x": [1e8]},
            "outputs": ["x"],
            "iterations": 100,
            "stages": [{"code": "x = np.sin(x)"}, {"cpu_time": "1 ms"}],
        }
        self.assertEqual(self.result(job)["verdict"]["kind"], "gpu")

    def test_an_operation_that_is_refused_or_unknown_gets_no_verdict(self):
        refused = {**GUARDS["integer-product-on-cuda"]["workload"], "scenarios": [{}]}
        answer = self.answer(refused)
        for result in (answer["results"][0], answer["scenarios"][0]["results"][0]):
            self.assertEqual(result["verdict"], {"kind": "too-close", "text": "Cannot tell"})
        stage = {"code": 'y = unknown("rare", m, result=fp32[2000, 2000])'}
        self.assertIn("rare", self.result({**refused, "stages": [stage]})["cannot_tell"])

    def test_an_assumed_trip_count_that_decides_the_answer(self):
        stage = {"code": "while x.max() > 1:\n    x = np.sqrt(x)"}
        job = {**HARDWARE, "runtime": "numpy", "arrays": {"x": [1e7]}, "outputs": ["x"]}
        (other,) = self.result({**job, "stages": [stage]})["alternatives"]
        self.assertEqual(other["key"], "trips")
        self.assertEqual(self.result({**job, "stages": [{**stage, "trips": 9}]})["warnings"], [])

    def test_a_machine_that_cannot_exist_wins_no_ranking(self):
        job = {**GUARDS["numpy-code-without-runtime"]["workload"], "runtime": "numpy"}
        cards = ("--gpu", "MI300A", "--gpu", "Tesla T4")
        first, last = self.answer(job, *cards)["results"]
        self.assertEqual((first["impossible"], last["impossible"]), (False, True))
        self.assertGreater(last["speedup"]["mid"], first["speedup"]["mid"])
        self.cli("sweep", "job.json", *cards, "--over", "iterations=1,2", "--format", "json")
        self.assertEqual(json.loads(self.out)["results"][0]["gpu"], first["gpu"])

    def test_launches_are_a_whole_number(self):
        job = {**HARDWARE, "arrays": {"x": [1e6]}, "stages": [{"code": "y = np.median(x)"}]}
        self.assertEqual(self.result({**job, "runtime": "numpy"})["job"]["launches"] % 1, 0)

    def test_explain_leads_with_the_ten_costliest_lines(self):
        stages = [{"name": f"s{n}", "code": "y = np.exp(x)", "repeat": n} for n in range(1, 13)]
        self.answer({**HARDWARE, "runtime": "numpy", "arrays": {"x": [1e6]}, "stages": stages})
        lead = self.cli("job.json", "--explain").split("\nJob ")[0]
        self.assertEqual(re.findall(r"(?m)^s(\d+)", lead), [str(n) for n in range(12, 2, -1)])

    def test_a_page_names_the_job_and_shows_no_backticks(self):
        page = self.cli(ROOT / "tests/data/cases/newton-91.json", "--format", "html")
        self.assertRegex(page, r"<h1>Newton steps[^<]*: CPU-only</h1>")
        self.assertIn("<code>gpuadvise bench</code>", page)
        self.assertNotIn("`", page)


if __name__ == "__main__":
    unittest.main()
