"""The gate and the record follow the code, the timings and the team's own terms."""

import json
import os
import re
import resource
import subprocess
import unittest

from decision_folder import FIT, PROGRAM, InFolder, block

JOB = "job.json"


class WithJob(InFolder):
    """A job that clearly pays on its card."""

    def setUp(self):
        super().setUp()
        self.write(JOB, "{}")
        self.change(
            JOB,
            name="waves",
            cpu="Core i7-12700K",
            gpu="A100 SXM4 80GB",
            runtime="pytorch",
            precision="fp32",
            params={"n": 1e7},
            arrays={"x": ["n"]},
            stages=[{"name": "step", "code": "x = sin(x) * exp(-x)"}],
            outputs=["x"],
            iterations=1000,
        )

    def findings(self, *words, status=0):
        self.cli("check", JOB, "--format", "json", *words, status=status)
        found = json.loads(self.out)["files"][0]["findings"]
        return {finding["name"]: f"{finding['status']}: {finding['text']}" for finding in found}

    def result(self, *words):
        return json.loads(self.cli(JOB, "--format", "json", *words))["results"][0]


class Gate(WithJob):
    def test_watched_files(self):
        self.write("src/a.f90", "x = 1\n")
        self.write("src/b.c", "int b;\n")
        self.write(JOB, '\ufeff{"watch": ["src/a.f90", // ours\r\n"src/b.c"],' + self.read(JOB)[1:])
        self.assertIn("no fingerprint", self.findings(status=1)["source src/a.f90"])
        self.cli("check", JOB, "--accept")
        self.assertRegex(self.read(JOB), '^\ufeff{"watch": {"src/a.f90": "\\w{16}", // ours\r\n')
        self.write("src/a.f90", "! a note\r\nx = 1\r\n")
        self.write("src/other.c", "")
        self.cli("check", JOB)
        self.write("src/a.f90", "x = 2\n")
        self.assertRegex(self.findings(status=1)["source src/a.f90"], "has changed.*--accept")
        self.assertIn("has changed", self.cli(JOB))
        self.change(FIT, revisit=[{"workload": JOB, "when": "n < 1"}])
        self.assertIn("src/a.f90", self.cli("check", FIT, status=1))
        self.cli("check", JOB, "--accept")
        self.cli("check", FIT)
        (self.folder / "src/b.c").unlink()
        self.assertIn("is gone", self.findings(status=1)["source src/b.c"])

    def test_a_time_says_at_which_sizes_it_was_taken(self):
        one_run = self.result()["stages"][0]["cpu"]["run_seconds"]
        self.change(JOB, decision="gpu", cpu_time=one_run)
        grown = self.result("--set", "n=1e9")["cpu_seconds"]
        self.change(JOB, params={"n": 1e9})
        self.assertIn("cpu_time", self.findings("--warn")["warning 1"])
        self.change(JOB, timed_at={"n": 1e7})
        self.assertEqual(self.result()["cpu_seconds"], grown)
        self.assertNotIn("cpu_time", str(self.findings()))

    def test_a_measurement_reaches_every_command(self):
        self.write("runs/m.json", '{"cpu_seconds": 100, "gpu_seconds": 400}')
        self.change(JOB, decision="gpu")
        self.findings()
        given = ("--measured", "runs/m.json")
        self.findings(*given, status=1)
        self.assertIn("CPU-only", self.cli("table", JOB, *given))
        self.cli("adr", JOB, *given, "-o", "runs/a.md")
        self.assertIn("anchored on a measured run", self.read("runs/a.md"))
        self.cli("doc", "--check", "runs/a.md")
        self.change(JOB, measured="runs/m.json")
        self.findings(status=1)
        self.assertIn("CPU-only", self.cli("doc", "-", input=block(JOB, "verdict")))
        self.findings("--set", "measured=null")
        self.change(JOB, measured="lost.json")
        self.assertRegex(self.cli(JOB, status=2), r"job.json:\d+.*lost.json")

    def test_a_calibrated_profile_gives_back_the_time_measured_on_its_machine(self):
        host = {"name": "Some processor", "cores": 4, "threads": 4}
        times = {"cpu_seconds": 0.158, "machine": {"cpu": host}}
        self.change(JOB, cpu=None)
        self.write("m.json", json.dumps({**times, "workload": json.loads(self.read(JOB))}))
        name = self.result("--measured", "m.json")["hardware"]["cpu"]["name"]
        self.change(JOB, cpu={**host, "name": f"{name} (calibrated)", "bandwidth": "9 GB/s"})
        self.assertAlmostEqual(self.result("--measured", "m.json")["cpu_seconds"]["mid"], 0.158)

    def test_a_decision_names_its_card(self):
        self.change(
            JOB, decision="gpu", gpu=["A100 SXM4 80GB", {"profile": "T4", "memory": "1 GB"}]
        )
        self.assertIn("Tesla T4", self.findings("--set", "n=3e8")["card"])
        self.change(JOB, gpu=None)
        self.assertIn("names no card", self.findings()["card"])
        slow = {"profile": "T4", "bandwidth": "1 GB/s"}
        self.change(JOB, gpu="A100 SXM4 80GB", decision={"choice": "gpu", "gpu": slow})
        self.assertRegex(self.findings(status=1)["decision"], "no longer holds.*Tesla T4")
        self.change(JOB, decision={"choice": "gpu", "gpu": "L4"})
        self.assertEqual(list(self.findings()), ["decision"])
        self.assertRegex(self.cli("adr", JOB), "We will run the job on the L4")
        self.change(JOB, decision={"choice": "gpu", "gpu": "datacenter"})
        self.assertIn("one card", self.cli("check", JOB, status=2))

    def test_a_decision_stands_against_the_verdict_until_its_bound(self):
        decision = {"choice": "cpu-only", "reason": "It runs once a year"}
        self.change(JOB, decision=decision)
        self.findings(status=1)
        self.change(JOB, decision={**decision, "until": "cpu_seconds > 1 h"})
        self.assertIn("pass: ", self.findings()["decision"])
        self.assertRegex(self.cli("adr", JOB), r"on the CPU, although.*once a year\.")
        grown = self.findings("--set", "iterations=1e7", status=1)
        self.assertIn("reached its bound", grown["decision"])
        self.change(JOB, decision={"choice": "cpu-only", "until": "n > 1"})
        self.assertIn("needs a 'reason'", self.cli("check", JOB, status=2))

    def test_a_job_that_does_not_fit_is_judged_by_its_better_fall_back(self):
        self.change(
            JOB,
            gpu={"profile": "A100 SXM4 80GB", "memory": "4 GB"},
            arrays={"x": [2e5, 8000], "w": [8000, 8000]},
            stages=[{"code": "y = x @ w"}],
            outputs=["y"],
            iterations=1,
        )
        self.assertEqual(self.result()["verdict"]["kind"], "vram-exceeded")
        self.assertIn("streamed", self.findings("--set", "decision=gpu")["decision"])
        self.findings("--set", "decision=cpu-only", status=1)
        self.assertRegex(self.cli("adr", JOB), "We will run the job on the A100.*is streamed")

    def test_a_scenario_has_its_own_prices(self):
        scenarios = [
            {"name": "a"},
            {"name": "b", "set": {"price_per_hour.gpu": 6}},
            {"name": "c", "set": {"price_per_hour": {"cpu": 1, "gpu": 9}}},
            {"sum": ["a", "b"]},
        ]
        self.change(JOB, price_per_hour={"cpu": 1, "gpu": 3}, scenarios=scenarios)
        rows = json.loads(self.cli("table", JOB, "--kind", "scenarios", "--format", "json"))
        costs = [row["gpu_cost"]["mid"] / rows[0]["gpu_cost"]["mid"] for row in rows]
        self.assertEqual([round(cost, 9) for cost in costs], [1, 2, 3, 3])

    def test_github_gets_no_more_annotations_than_it_shows(self):
        self.change(JOB, revisit={"any": [f"n > {k}" for k in range(25)]})
        lines = self.cli("check", JOB, "--format", "github", status=1).splitlines()
        self.assertEqual(len(lines), 10)
        self.assertIn("n > 24", lines[-1])


class Record(WithJob):
    def test_every_warning_reaches_the_record_and_the_gate(self):
        cpu = {"profile": "Core i7-12700K", "memory": "10 MB"}
        self.change(JOB, decision="gpu", cpu=cpu, gpu="MI250X", runtime="numpy")
        warnings = self.result()["warnings"]
        self.assertGreaterEqual(len(warnings), 2)
        for warning in warnings:
            self.assertIn(warning, self.cli("adr", JOB))
            self.assertIn(f"warning: {warning}", self.findings().values())

    def test_the_cpu_rival_and_the_cost_are_in_it(self):
        prices = {"cpu": 1, "gpu": 900}
        self.change(JOB, runtime="numpy", iterations=1, price_per_hour=prices, currency="EUR")
        draft = self.cli("adr", JOB)
        self.assertRegex(draft, "We will keep the job on the CPU, and compile the stages")
        self.assertRegex(draft, r"The GPU costs more: \S+ EUR")
        self.assertIn("An hour costs 1 EUR", draft)
        self.assertIn("That beats the GPU", self.cli("adr", JOB, "--set", "decision=gpu"))

    def test_no_sentence_outlives_its_figures(self):
        for style in ("nygard", "madr"):
            self.change(JOB, params={"n": 100}, decision="cpu-only")
            self.cli("adr", JOB, "--style", style, "-o", "a.md", "--force")
            outside = re.sub(
                r"(?s)<!-- BEGIN.*?END_GPUADVISE -->|^---.*?---", "", self.read("a.md")
            )
            self.assertEqual([x for x in outside.split("\n") if x and x[0] != "#"], [])
            self.assertIn("short of the 1.2x", self.read("a.md"))
            for change, words in (
                ({"params": {"n": 1e7}}, "on the CPU.?, although"),
                ({"decision": "gpu"}, "the job on the A100 SXM4 80GB.?, because"),
            ):
                self.change(JOB, **change)
                self.cli("doc", "--check", "a.md", status=1)
                self.cli("doc", "a.md")
                self.assertRegex(self.read("a.md"), words)
                self.assertNotIn("short of", self.read("a.md"))

    def test_what_it_says_of_the_check_is_true_of_the_file(self):
        self.change(JOB, decision="gpu")
        draft = self.cli("adr", JOB, "--gpu", "T4", "--set", "n=1000")
        self.assertIn("It judges the file as it stands", draft)
        self.assertNotIn("check fails", draft)

    def test_it_has_one_unit_labels_and_the_job_s_precision(self):
        self.cli("adr", JOB, "-o", "a.md")
        draft = self.read("a.md")
        self.assertNotRegex(draft, "GiB|FP64")
        self.assertRegex(draft, r"(?s)Rated FP32.*\]\(a\.svg\).*achieves.*The estimate assumes")
        self.assertIn("waves", self.read("a.svg"))
        self.assertIn("fp64_flops", self.cli("table", JOB, "--kind", "hardware", "--format", "csv"))

    def test_a_choice_between_two_gpu_versions(self):
        self.write("docs/keep", "")
        self.write("fused.json", self.read(JOB))
        self.change("fused.json", name="fused waves", fuse=True)
        self.cli("adr", JOB, "fused.json", "--set", "n=2e7", "-o", "docs/a.md")
        draft = self.read("docs/a.md")
        self.assertTrue(draft.startswith('# Which GPU version: "fused waves" or "waves"'))
        self.assertRegex(draft, r'We will run "fused waves" on .* as quick as "waves"')
        self.cli("doc", "--check", "docs/a.md")
        self.change(JOB, iterations=10)
        self.cli("doc", "docs/a.md")
        self.assertIn('We will stay with "waves"', self.read("docs/a.md"))

    def test_sweeps_and_comparisons_are_live(self):
        self.write("fused.json", self.read(JOB))
        self.change("fused.json", name="fused", fuse=True)
        sweep = block(JOB, "sweep", "s.svg", "over=n=1e2..1e7")
        self.write("a.md", sweep + block(JOB, "compare", "fused.json", "over=n=10,1e6"))
        self.cli("doc", "a.md")
        self.assertRegex(self.read("a.md"), r"(?s)breaks even.*\]\(s.svg\).*Quickest: fused")
        self.assertIn("break-even", self.read("s.svg"))
        self.change("fused.json", iterations=2000)
        self.cli("doc", "--check", "a.md", status=1)
        for words in (("sweep",), ("compare",), ("sweep", "over=n=9..1")):
            self.write("b.md", block(JOB, *words))
            self.assertIn("b.md:1:", self.cli("doc", "b.md", status=2))


class Files(WithJob):
    def test_a_picture_replaces_only_what_gpuadvise_drew(self):
        self.write("a.md", block(JOB, "plot", "p.svg"))
        self.write("notes.txt", "mine")
        released = (
            '<svg xmlns="http://www.w3.org/2000/svg" class="gpuadvise" role="img" width="880">'
        )
        for command in (
            ("doc", "a.md"),
            (JOB, "--plot", "p.svg"),
            ("sweep", JOB, "--over", "n=10,20", "--plot", "p.svg"),
        ):
            for own in ("", released, self.cli(FIT, "--plot", "-")):
                self.write("p.svg", own)
                self.cli(*command)
                self.cli(*command)
                self.assertIn("waves", self.read("p.svg"))
            for mine in ("<svg/>", self.read("p.svg").replace("waves", "ours")):
                self.write("p.svg", mine)
                self.assertIn("--force", self.cli(*command, status=2))
                self.assertEqual(self.read("p.svg"), mine)
            self.cli(*command, "--force")
            (self.folder / "p.svg").unlink()
            (self.folder / "p.svg").symlink_to("notes.txt")
            self.cli(*command, status=2)
            self.assertEqual(self.read("notes.txt"), "mine")
            (self.folder / "p.svg").unlink()

    def test_a_draft_and_a_starter_are_written_twice_but_never_over_an_edit(self):
        for command in (("adr", JOB, "-o", "out.md"), ("init", "-o", "out.md")):
            self.write("out.md", "")
            self.cli(*command)
            self.cli(*command)
            edited = self.read("out.md") + "mine"
            self.write("out.md", edited)
            self.assertIn("exists already", self.cli(*command, status=2))
            self.assertEqual(self.read("out.md"), edited)

    def test_a_document_that_is_saved_while_doc_runs_is_left_alone(self):
        os.mkfifo(self.folder / "m.json")
        self.write("a.md", block(JOB, "plot", "measured=m.json"))
        with subprocess.Popen(
            [PROGRAM, "doc", "a.md"], cwd=self.folder, stderr=subprocess.PIPE
        ) as doc:
            with (self.folder / "m.json").open("w") as pipe:  # opens once doc has read a.md
                self.write("a.md", "saved meanwhile")
                pipe.write('{"cpu_seconds": 100}')
            self.assertIn(b"changed while", doc.stderr.read())
        self.assertEqual((doc.returncode, self.read("a.md")), (2, "saved meanwhile"))
        self.assertEqual(list(self.folder.glob("*.svg")), [])

    def test_too_many_stages_are_refused_with_the_limit(self):
        self.change(JOB, stages=[{"code": "x = x"}] * 25_001)
        self.assertIn("limit of 25,000", self.cli(JOB, status=2))

    def test_a_long_sweep_takes_no_more_memory_as_data(self):
        def peak_after(name):
            over = ("--over", "n=1e3..1e8:200", "--gpu", "datacenter")
            self.cli("sweep", JOB, *over, "--format", name)
            return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss

        as_text = peak_after("text")
        self.assertLess(peak_after("json"), 2 * as_text)
        self.assertEqual({len(one["points"]) for one in json.loads(self.out)["results"]}, {200})


if __name__ == "__main__":
    unittest.main()
