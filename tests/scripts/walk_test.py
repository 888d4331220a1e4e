"""One real program's decision, from its first trace to the day that it is overturned."""

import importlib.util
import json
import re
import shlex
import shutil
import sys
import unittest

from decision_folder import ROOT, InFolder

PROGRAM_TEXT = """import numpy as np

from sizes import N, STEPS

x = np.linspace(0, 1, N)
for _ in range(STEPS):
    x = np.sin(x) * np.exp(-x) + np.cos(x)
print(x.sum())
"""
JOB = "docs/job.json"
RECORD = "docs/gpu.md"


@unittest.skipUnless(shutil.which("git") and importlib.util.find_spec("numpy"), "needs git, NumPy")
class Walk(InFolder):
    def commit(self, status=0):
        """Commits everything, behind both of the project's hooks."""
        git = "git -c user.name=test -c user.email=test@example.org"
        self.command(["sh", "-c", f"git add -A && {git} commit -qm change 2>&1"], status)
        return self.out

    def test_trace_draft_pass_go_stale_refresh_trip(self):
        self.write("app/job.py", PROGRAM_TEXT)
        self.write("app/sizes.py", "N = 50\nSTEPS = 200\n")
        self.write("app/other.py", "")
        self.write("docs/.gitignore", "")
        self.write(".gitignore", "__pycache__\n")
        self.command(["git", "init", "-q"])
        doc, check = re.findall(r"entry: (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())
        self.write(".git/hooks/pre-commit", f"#!/bin/sh -e\n{check}\n{doc} --check\n")
        (self.folder / ".git/hooks/pre-commit").chmod(0o755)

        self.cli("trace", "-o", JOB, "--", sys.executable, "app/job.py")
        decision = '"decision": {"choice": "cpu-only", "gpu": "A100 SXM4 80GB"},'
        self.write(JOB, re.sub(r"(?m)^\{", "{" + decision, self.read(JOB), count=1))
        self.cli("adr", JOB, "-o", RECORD)
        self.assertIn("keep the job on the CPU, because", self.read(RECORD))
        self.assertIn("has not changed", self.commit())

        self.write("app/job.py", "# A remark.\n\n" + PROGRAM_TEXT)
        self.write("app/other.py", "unrelated = True\n")
        self.commit()

        self.write("app/sizes.py", "N = 500_000\nSTEPS = 20\n")
        self.assertIn("app/sizes.py has changed", self.commit(1))
        self.cli("check", JOB, "--format", "json", status=1)
        findings = json.loads(self.out)["files"][0]["findings"]
        (stale,) = (one["text"] for one in findings if one["status"] == "fail")
        self.command(shlex.split(re.search("`(.*)`", stale)[1]))

        report = self.commit(1)
        self.assertIn("has not changed", report)
        self.assertIn("no longer holds", report)
        self.cli("doc", RECORD)
        self.assertIn("keep the job on the CPU, although", self.read(RECORD))

        self.write(JOB, self.read(JOB).replace('"cpu-only"', '"gpu"'))
        self.cli("doc", RECORD)
        self.commit()


if __name__ == "__main__":
    unittest.main()
