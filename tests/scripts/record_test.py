"""table, adr and doc, as the authors of a decision record use them."""

import csv
import io
import json
import re
import unittest

from decision_folder import FIT, ROOT, SAMPLER, InFolder, block

KINDS = [
    "verdict",
    "hardware",
    "transfer",
    "breakdown",
    "memory",
    "scenarios",
    "baselines",
    "revisit",
    "remedies",
]


class WholeLife(InFolder):
    def test_from_the_draft_to_the_last_condition(self):
        self.change(FIT, gpu="RTX 4090 Laptop")
        (self.folder / "docs").mkdir()
        self.cli("adr", FIT, "-o", "docs/adr.md")
        self.write("docs/adr.md", self.read("docs/adr.md") + "\nOur own words.\n")
        draft = self.read("docs/adr.md")
        self.assertEqual(self.cli("doc", "--check", "docs/adr.md"), "")
        self.assertIn("0 of 3 conditions met", self.cli("check", FIT))

        self.change(FIT, jacobian=[46, 1000, 1000, 7])
        diff = self.cli("doc", "--check", "docs/adr.md", status=1)
        self.assertRegex(diff, r"(?m)^-\| J, to the host \(GB\) +\| +1\.29 \|")
        self.assertRegex(diff, r"(?m)^\+\| J, to the host \(GB\) +\| +2\.58 \|")
        self.assertEqual(self.read("docs/adr.md"), draft)
        self.cli("doc", "docs/adr.md")
        self.cli("doc", "--check", "adr.md", cwd="docs")
        blocks = re.compile(r"<!-- BEGIN.*?<!-- END", re.DOTALL)
        self.assertEqual(blocks.sub("", self.read("docs/adr.md")), blocks.sub("", draft))

        self.change(FIT, gpu="A100 SXM4 80GB")
        self.assertIn("1 of 3 conditions met", self.cli("check", FIT))
        self.change(FIT, transfer="once")
        self.assertIn("2 of 3 conditions met", self.cli("check", FIT))
        self.change(SAMPLER, workers={"cpu": 9, "gpu": 1})
        self.assertIn("3 of 3 conditions met", self.cli("check", FIT, status=1))
        self.assertIn("3 of 3 conditions met", self.cli("check", FIT, "--warn"))


class Tables(InFolder):
    def setUp(self):
        super().setUp()
        self.change(
            FIT,
            baselines=[{"name": "old | <b>cluster</b>", "seconds": 60}],
            price_per_hour={"cpu": 1.2, "gpu": 4.1},
        )

    def test_each_kind_is_one_aligned_table_in_each_format(self):
        for kind in KINDS:
            with self.subTest(kind):
                words = ("table", FIT, "--kind", kind)
                lines = self.cli(*words).splitlines()
                bars = {tuple(m.start() for m in re.finditer(r"(?<!\\)\|", x)) for x in lines}
                self.assertEqual(len(bars), 1)
                self.assertNotIn("<b>", self.out)
                if kind != "revisit":
                    self.assertIn("-: |", lines[1])
                rows = json.loads(self.cli(*words, "--format", "json"))
                records = list(csv.DictReader(io.StringIO(self.cli(*words, "--format", "csv"))))
                self.assertEqual([len(rows), len(records)], [len(lines) - 2] * 2)

    def table(self, file, kind, *words):
        return json.loads(self.cli("table", file, "--kind", kind, "--format", "json", *words))

    def test_the_transfer_arithmetic_adds_up(self):
        rows = self.table(FIT, "transfer", "--gpu", "RTX 4090 Laptop", "--set", "sync_time=0.01")
        figure = {row["quantity"]: row["rtx-4090-laptop"] for row in rows}
        self.assertEqual(figure["download_bytes.J"], 23e6 * 7 * 8)
        self.assertAlmostEqual(figure["copied_bytes"] / figure["copy_rate"], figure["copy_seconds"])
        parts = sum(figure[f"{part}_seconds"] for part in ("copy", "sync", "kernel", "host"))
        self.assertAlmostEqual(parts, figure["gpu_seconds"]["mid"])
        self.assertAlmostEqual(figure["cpu_seconds"]["mid"] / parts, figure["speedup"]["mid"])

    def test_hardware_and_memory(self):
        cpu, gpu = self.table(SAMPLER, "hardware")
        self.assertEqual(gpu["fp64_ratio"], 1 / 64)
        self.assertAlmostEqual(gpu["fp64_multiple_of_cpu"], gpu["fp64_flops"] / cpu["fp64_flops"])
        (nine,) = self.table(SAMPLER, "memory")
        (one,) = self.table(SAMPLER, "memory", "--set", "workers=1")
        self.assertAlmostEqual(nine["context_bytes"] / one["context_bytes"], 9)
        self.assertIn("no 'revisit'", self.cli("table", SAMPLER, "--kind", "revisit", status=2))

    def test_the_main_report_has_the_decision_in_every_format(self):
        for name in ("text", "markdown", "json", "csv", "html"):
            report = self.cli(FIT, "--format", name)
            for words in ("both rewrites", "cluster", "sampler in one process"):
                self.assertIn(words, report, name)
        answer = json.loads(self.cli(FIT, "--format", "json"))
        self.assertEqual((answer["revisit"]["met"], answer["revisit"]["tripped"]), (1, False))
        self.assertEqual(
            answer["revisit"]["conditions"][2]["results"][0]["values"]["workers.gpu"], 9
        )
        result = answer["scenarios"][0]["results"][0]
        self.assertAlmostEqual(
            result["cost"]["gpu"]["mid"], result["gpu_seconds"]["mid"] * 4.1 / 3600
        )


class Records(InFolder):
    def test_both_styles_have_their_sections(self):
        for style, sections in {
            "nygard": "Status, Context, Decision, Rationale, Consequences, When to revisit",
            "madr": "Context and Problem Statement, Decision Drivers, Considered Options, "
            "Decision Outcome, Pros and Cons of the Options, More Information",
        }.items():
            draft = self.cli("adr", FIT, "--style", style)
            self.assertEqual(", ".join(re.findall(r"(?m)^## (.*)", draft)), sections)
            self.assertIn("J (1.29 GB)", draft)
        self.assertTrue(draft.startswith('---\nstatus: "accepted"\n---\n'))
        self.assertIn('Chosen option: "Keep the job on the CPU", because', draft)

    def test_a_draft_of_any_case_is_fresh(self):
        cases = sorted((ROOT / "tests/data/cases").glob("*.json"))
        cases.append(ROOT / "tests/data/inputs/markup-in-names.json")
        for number, case in enumerate(cases):
            self.cli("adr", case, "--style", ("nygard", "madr")[number % 2], "-o", f"{number}.md")
            self.assertNotRegex(self.read(f"{number}.md"), r"\b(nan|inf|n/a)\b|<script|\.\.\s")
        self.cli("doc", "--check", *(f"{number}.md" for number in range(len(cases))))

    def test_options_are_kept_in_the_markers(self):
        self.write("parts/card.json", '{"profile": "H100 SXM5", "name": "Our card"}')
        (self.folder / "docs").mkdir()
        words = ("adr", FIT, "--gpu", "parts/card.json", "--gpu", "L4", "--set", "transfer=once")
        self.cli(*words, "-o", "docs/adr.md")
        self.assertIn("| Our card", self.read("docs/adr.md"))
        self.cli("doc", "--check", "docs/adr.md")
        self.assertIn("exists already", self.cli("adr", FIT, "-o", "docs/adr.md", status=2))
        self.cli(*words, "-o", "docs/adr.md", "--force")

    def test_a_block_holds_what_its_command_prints(self):
        self.write("a.md", block(FIT, "memory", 'gpu="Tesla T4"') + block(SAMPLER, "report"))
        self.cli("doc", "a.md")
        self.assertIn(
            self.cli("table", FIT, "--kind", "memory", "--gpu", "Tesla T4"), self.read("a.md")
        )
        self.assertIn(f"```text\n{self.cli(SAMPLER)}```\n", self.read("a.md"))

    def test_a_plot_is_written_and_checked(self):
        self.write(
            "docs/a.md", block(f"../{FIT}", "plot") + block(f"../{SAMPLER}", "plot", "../s.svg")
        )
        self.cli("doc", "--check", "docs/a.md", status=1)
        self.assertFalse((self.folder / "s.svg").exists())
        self.cli("doc", "docs/a.md")
        self.assertIn("](xpcs-decision.svg)", self.read("docs/a.md"))
        self.assertEqual(self.read("docs/xpcs-decision.svg"), self.cli(FIT, "--plot", "-"))
        self.cli("doc", "--check", "docs/a.md")
        self.write("s.svg", "<svg/>")
        self.assertIn("s.svg", self.cli("doc", "--check", "docs/a.md", status=1))

    def test_line_ends_bom_mode_and_links_are_kept(self):
        self.write("a.md", ("\ufeff# A\n" + block(FIT, "verdict") + "end").replace("\n", "\r\n"))
        (self.folder / "a.md").chmod(0o640)
        (self.folder / "link.md").symlink_to("a.md")
        self.cli("doc", "link.md")
        self.assertRegex(self.read("a.md"), r"(?s)^\ufeff# A\r\n.*\| GPU .*-->\r\nend$")
        self.assertNotRegex(self.read("a.md"), r"[^\r]\n")
        self.assertEqual((self.folder / "a.md").stat().st_mode & 0o777, 0o640)

    def test_one_bad_document_changes_none(self):
        self.write("broken.json", "{")
        self.write("good.md", block(FIT, "plot"))
        for text, message in {
            "<!-- END_GPUADVISE -->": "bad.md:1:1",
            block(FIT): "needs a workload file and a kind",
            block(FIT, "verdcit"): "did you mean 'verdict'?",
            block(FIT, "plot", "notes.md"): "unexpected 'notes.md'",
            block(FIT, "plot", "nowhere/a.svg"): "no folder",
            block(FIT, "plot", "iterations=2"): "different plots",
            block(FIT, "verdict", "iteratoins=2"): "bad.md:1:49",
            block(SAMPLER, "scenarios"): "no 'scenarios'",
            block("lost.json", "verdict"): "relative to its document",
            block("broken.json", "verdict"): "broken.json:1:",
        }.items():
            self.write("bad.md", text)
            self.assertIn(message, self.cli("doc", "good.md", "bad.md", status=2))
            self.assertEqual(
                [self.read("good.md"), self.read("bad.md")], [block(FIT, "plot"), text]
            )
            self.assertEqual(list(self.folder.glob("*.svg")), [])

    def test_nothing_depends_on_the_machine(self):
        self.write("a.md", block(FIT, "hardware") + block(FIT, "report"))
        self.cli("doc", "a.md")
        commands = [("doc", "--check", "a.md"), ("adr", FIT), ("check", FIT, "--format", "json")]
        before = [self.cli(*words) for words in commands]
        table = self.cli("table", FIT, "--kind", "hardware")
        own = '{"name": "Core i9-13900H", "cores": 12, "clock": "1 GHz", "bandwidth": "9 GB/s"}'
        self.write(".config/gpuadvise/profiles/cpus/core-i9-13900h.json", own)
        self.assertNotEqual(self.cli("table", FIT, "--kind", "hardware"), table)
        self.assertEqual([self.cli(*words, COLUMNS="50") for words in commands], before)
        self.change(FIT, cpu=None)
        for words in commands:
            self.assertIn("to detection", self.cli(*words, status=2))


if __name__ == "__main__":
    unittest.main()
