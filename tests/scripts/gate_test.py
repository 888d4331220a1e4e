"""check, and the action, the hooks and the GitLab job that run it."""

import json
import re
import shlex
import shutil
import unittest
from xml.etree import ElementTree

from decision_folder import FIT, ROOT, SAMPLER, InFolder, block

BATCHED = ("items", "batch_size")  # the fit has neither


class Gate(InFolder):
    def test_requirements_must_hold_on_every_gpu(self):
        self.cli("check", FIT, SAMPLER, "--require", "vram.fits", "--require", "iterations >= 50")
        report = self.cli("check", FIT, "--require", "gpu.fp64_ratio >= 1/2", status=1)
        self.assertRegex(report, r"does not hold: gpu.fp64_ratio = 1/64")

    def test_the_manual_s_keys_and_names_all_work(self):
        manual = (ROOT / "docs/adr.md").read_text()
        keys = re.search(r"(?s)```json\n(.*?)```", manual)[1].replace("sampler.json", SAMPLER)
        self.change(FIT, **json.loads(keys))
        self.change(FIT, gpu="L4", params={"NAME": 1}, cpu_time=1, kernel_speedup=2, scenarios=None)
        table = re.search(r"(?s)\| names \| value \|\n(.*?)\n\n", manual)[1]
        names = []
        for line in table.splitlines():
            names += re.findall(r"`([\w.]+)`", line.split("|")[1])
        self.assertGreater(len(names), 25)  # those under a prefix are generated
        test = " and ".join(f"{name} == {name}" for name in names if name not in BATCHED)
        report = json.loads(self.cli("check", FIT, "--warn", "--require", test, "--format", "json"))
        self.assertEqual(report["files"][0]["findings"][-1]["status"], "pass")
        self.cli("check", SAMPLER, *(f"--require={name} >= 1" for name in BATCHED))

    def test_it_never_passes_by_accident(self):
        self.assertIn("nothing to check", self.cli("check", SAMPLER, status=2))
        self.assertIn(
            "speedup.low", self.cli("check", FIT, "--require", "speedup.lwo > 2", status=2)
        )
        self.cli("check", FIT, "--require", "", status=2)
        self.change(FIT, revisit=["iterations > 1 or wrokers > 1"])
        self.assertIn("'workers'", self.cli("check", FIT, "--warn", "--format", "github", status=2))
        self.assertRegex(self.out, rf"^::error file={FIT},line=\d+,title=Bad input::unknown name")

    def test_what_moved_since_either_kind_of_answer(self):
        for words in ((FIT,), ("check", FIT), ("check", SAMPLER, FIT)):
            self.write("old.json", self.cli(*words, "--format", "json"))
            compare = ("check", FIT, "--compare-to", "old.json")
            self.assertIn("Nothing has moved", self.cli(*compare))
            self.cli(*compare, "--set", "transfer=once", "--gpu", "H100 SXM5", "--format", "json")
            moved = {
                (m["subject"], m["figure"]): m for m in json.loads(self.out)["files"][0]["moved"]
            }
            self.assertEqual(sum("rtx-4090-laptop" in subject for subject, _ in moved), 1)
            self.assertIsNone(moved["rtx-4090-laptop", "verdict"]["now"])
            (condition,) = (m for (_, f), m in moved.items() if f == "condition" and m["now"])
            self.assertEqual((condition["before"], condition["now"]), ("not met", "met"))
        self.assertIn("not an answer", self.cli("check", FIT, "--compare-to", FIT, status=2))

    def test_annotations_are_on_the_lines_of_the_conditions(self):
        self.trip()
        self.write("summary.md", "earlier\n")
        self.write("sub/keep", "")
        github = {"GITHUB_STEP_SUMMARY": "../summary.md", "GITHUB_WORKSPACE": str(self.folder)}
        self.cli("check", f"../{FIT}", "--format", "github", status=1, cwd="sub", **github)
        numbered = enumerate(self.read(FIT).splitlines(), 1)
        self.assertEqual(
            re.findall(rf"(?m)^::error file={FIT},line=(\d+),title=3 of 3", self.out),
            [str(number) for number, line in numbered if '"when"' in line],
        )
        self.assertRegex(self.read("summary.md"), r"(?s)^earlier\n###.*\| Condition")
        self.assertNotIn("::error", self.cli("check", FIT, "--format", "github", "--warn"))

    def test_names_stay_text(self):
        name = "a\n::error::100% <b>&\x1b"
        self.change(FIT, revisit=[{"name": name, "when": "iterations < 99"}])
        lines = self.cli("check", FIT, "--format", "github", status=1).splitlines()
        self.assertEqual([line.split()[0] for line in lines], ["::notice", "::error"])
        self.assertIn("100%25", lines[1])
        self.assertNotRegex(self.cli("check", FIT, "--format", "markdown", status=1), r"(?<!\\)<b>")
        self.assertNotIn("\x1b", self.cli("check", FIT, status=1))
        suites = ElementTree.fromstring(self.cli("check", FIT, "--format", "junit", status=1))
        self.assertEqual((suites.get("tests"), suites.get("failures")), ("2", "1"))
        self.assertIn("<b>&", suites.find("testsuite/testcase[@name='revisit']/failure").text)


class Integrations(InFolder):
    def setUp(self):
        super().setUp()
        self.write("docs/my adr.md", block(f"../{FIT}", "revisit"))
        self.cli("doc", "docs/my adr.md")

    def action(self, status, step="check", **inputs):
        """Runs the step's own command line, with the variables that action.yml gives it."""
        definition = (ROOT / "action.yml").read_text()
        (line,) = re.findall(rf"run: (.* {step})\n", definition)
        inputs = {"program": "gpuadvise", **inputs}
        passed = re.findall(r"(INPUT_\w+): \$\{\{ inputs\.([\w-]+) \}\}", definition)
        self.write("output", "")
        self.command(
            ["bash", "-c", line],
            status,
            GITHUB_ACTION_PATH=str(ROOT),
            GITHUB_OUTPUT="output",
            GITHUB_STEP_SUMMARY="summary",
            RUNNER_OS="Linux",
            RUNNER_ARCH="X64",
            **{variable: inputs.get(name.replace("-", "_"), "") for variable, name in passed},
        )
        return self.read("output").strip()

    def test_the_action(self):
        both = {"workloads": f"*-decision.json\n\n{SAMPLER}", "documents": "**/*.md"}
        self.assertRegex(self.action(0, "key"), r"^key=gpuadvise-Linux-X64-[0-9a-f]{64}$")
        self.assertEqual(self.action(0, **both), "status=pass")
        self.assertIn("1 of 3 conditions met", self.read("summary"))
        self.action(0, documents="docs/my adr.md")
        self.action(1, **both, require="iterations * 2 > 1\nverdict == 'gpu'\n")
        self.write("old.json", self.cli(FIT, "--format", "json"))
        self.trip()
        self.assertEqual(self.action(1, **both), "status=fail")
        self.assertIn("::error title=gpuadvise::Live blocks are stale", self.out)
        self.assertIn("    +| sampler in one process", self.read("summary"))
        self.action(0, workloads=FIT, documents="docs/*.md", warn="true", compare_to="old.json")
        self.assertIn("not met -> met", self.out)
        self.assertNotIn("::error", self.out)
        for inputs in ({}, {"documents": "lost/*.md", "warn": "true"}, {**both, "warn": "maybe"}):
            self.assertEqual(self.action(2, **inputs), "status=error")

    @unittest.skipUnless(shutil.which("actionlint"), "needs actionlint")
    def test_actionlint_accepts_the_action_and_the_documented_workflow(self):
        manual = (ROOT / "docs/ci.md").read_text()
        workflow = re.search(r"(?s)```yaml\n(on:.*?)```", manual)[1]
        self.write(".github/workflows/a.yml", workflow.replace("OWNER/gpuadvise@REF", "./"))
        shutil.copy(ROOT / "action.yml", self.folder)
        (self.folder / ".git").mkdir()
        self.command(["actionlint"])

    @unittest.skipUnless(shutil.which("git"), "needs git")
    def test_the_pre_commit_hooks(self):
        entries = re.findall(r"entry: (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())
        doc, check = map(shlex.split, entries)
        self.command(["sh", "-c", "git init -q && git add ."])
        self.write("old.json", self.cli(FIT, "--format", "json"))
        self.write("broken.json", "{")
        self.change(FIT, transfer="once")
        self.command(["git", "add", "."])
        self.command(check)
        self.change(SAMPLER, workers=1)  # which only a condition names
        self.command(check, 1)
        self.command([*doc, "--check"], 123)  # how xargs reports a failure
        self.command(doc)
        self.command([*doc, "--check"])

    def test_the_gitlab_job(self):
        job = (ROOT / "examples/gitlab-ci.yml").read_text()
        script = ["bash", "-ec", "\n".join(re.findall(r"- (gpuadvise .*)", job))]
        (self.folder / "docs/my adr.md").rename(self.folder / "docs/adr.md")
        self.command(script, WORKLOADS="*-decision.json", DOCUMENTS="docs/*.md")
        self.trip()
        self.command(script, 1, WORKLOADS="*-decision.json", DOCUMENTS="docs/*.md")
        self.assertEqual(
            ElementTree.parse(self.folder / "gpuadvise.xml").getroot().get("failures"), "1"
        )

    def test_the_example_passes_its_own_gate(self):
        self.assertIn("1 of 3 conditions met", self.cli("check", ROOT / "examples" / FIT))


if __name__ == "__main__":
    unittest.main()
