"""`trace` when things go wrong, and what it keeps of a file that is already there."""

import json
import os
import signal
import subprocess
import sys
import time
import unittest

from trace_folder import PROGRAM, InFolder, needs, stages_at

LINGERS = """import os, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
print(os.getpid(), child.pid, flush=True)
"""


def is_running(process):
    listed = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(process)], capture_output=True, text=True
    )
    return bool(listed.stdout.strip()) and not listed.stdout.strip().startswith("Z")


@needs()
class Faults(InFolder):
    def test_a_crash_shows_the_program_s_own_traceback(self):
        self.write("bad.py", "def f(x):\n    return 1 / x\nf(0)\n")
        error = self.refused("bad.py")
        self.assertRegex(error, r'(?s)bad.py", line 3.*bad.py", line 2.*ZeroDivisionError')
        self.assertNotIn("tracer", error)
        self.assertIn("exited with status 1, so nothing was written", error)

    def test_other_ways_to_end(self):
        for text, message in (
            ("import os\nos.kill(os.getpid(), 9)", "killed by signal 9"),
            ("import os\nos._exit(0)", "os._exit()"),
            ("def f(:", "SyntaxError"),
            ("open('once', 'x')", "that was its run 2"),
        ):
            self.write("bad.py", text)
            self.assertIn(message, self.refused("bad.py"))

    def test_wrong_calls(self):
        self.write("job.py", "def solve(): pass\ndef rows(): yield 1\nlist(rows())\n")
        for command, options, message in (
            ("job.py", ["--function", "slove"], "did you mean 'solve'?"),
            ("job.py", ["--function", "solve"], "never called"),
            ("job.py", ["--function", "rows"], "generator"),
            ("jobs.py", [], "no script 'jobs.py'"),
            ("-c 1", [], "in a file"),
            ("job.py", ["--size", "n=5"], "two or more"),
            ("job.py", ["-o", "no/such.json"], "cannot write"),
            ("job.py", ["--gpu", "RTX 9999"], "9999"),
        ):
            self.assertIn(message, self.refused(command, *options))
        self.assertIn("cannot run", self.cli("trace", "--", "./nothing", status=2))
        self.assertIn("put -- before", self.cli("trace", "python", "job.py", status=2))

    def test_an_interruption_leaves_nothing(self):
        self.write("slow.py", LINGERS + "time.sleep(60)\n")
        with subprocess.Popen(
            [PROGRAM, "trace", "--", sys.executable, "slow.py"],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as tracing:
            processes = tracing.stdout.readline().split()
            tracing.send_signal(signal.SIGINT)
            self.assertIn("nothing was written", tracing.communicate()[1])
        self.assertEqual((tracing.returncode, len(processes)), (130, 2))
        self.assert_ended(processes)
        self.assertEqual(list(self.scratch.iterdir()), [])
        self.assertFalse((self.folder / "trace.json").exists())

    def assert_ended(self, processes):
        deadline = time.monotonic() + 10
        while any(map(is_running, processes)):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)

    def test_child_processes_are_named_and_ended(self):
        self.write("parent.py", LINGERS + "subprocess.run(['sleep', '0.2'])\n")
        job = self.trace("parent.py", "--single-run")
        self.assert_ended(self.out.split()[:2])
        self.assertIn("other processes", job["traced"]["notes"][0])
        self.assertLess(int(job["traced"]["accounted"].rstrip("%")), 50)

    @needs("numpy")
    def test_a_time_limit_keeps_what_was_seen(self):
        self.write("endless.py", "import numpy as np\nx = np.ones(9)\nwhile True:\n    x += 1\n")
        job = self.trace("endless.py", "--time-limit", "4 s")
        self.assertTrue(job["traced"]["stopped"])
        self.assertEqual(stages_at(job, "endless.py:4")[0]["loops"][0], "trips_3")
        self.assertIn("stopped", self.out)


@needs("numpy")
class Files(InFolder):
    def test_only_its_own_file_is_replaced(self):
        command = ("--", sys.executable, "relax.py", "50", "5")
        self.write("trace.json", '{"name": "mine"}')
        self.assertIn("--force", self.cli("trace", *command, status=2))
        self.assertEqual(self.read(), '{"name": "mine"}')
        self.assertIn("no traced command", self.cli("trace", "--refresh", "trace.json", status=2))
        self.trace("relax.py 50 5", "--force")
        self.write("trace.json", self.read().replace("0.5 * (", "0.25 * ("))
        self.assertIn("have been edited", self.cli("trace", *command, status=2))

    def test_a_refresh_keeps_what_the_user_added(self):
        self.write("docs/.keep", "")
        words = ("--function", "relax", "-o", "docs/job.json", "--gpu", "L4")
        self.cli("trace", *words, "--", sys.executable, str(self.folder / "relax.py"), "5000", "40")
        text = self.read("docs/job.json")
        self.assertNotIn(str(self.folder), text)
        added = '{\n  // agreed in May\n  "gpu": "L4", "min_speedup": 2.0,'
        text = text.replace("{", added, 1).replace('{"steps": 40', '{"steps": 40, "users": 3')
        self.write(
            "docs/job.json",
            text.replace('"at": "relax.py:13"', '"on": "host", "at": "relax.py:13"'),
        )
        self.write("relax.py", self.read("relax.py").replace("0.5 *", "0.25 *"))
        self.cli("check", "docs/job.json", "--require", "vram.fits", status=1)

        self.cli("trace", "--refresh", "job.json", cwd="docs")
        self.assertRegex(self.err, r"Running in \.\.: \S*python\S* relax.py 5000 40\n")
        text = self.read("docs/job.json")
        self.assertTrue(text.startswith(added))
        job = json.loads(text.replace("// agreed in May", ""))
        self.assertEqual(job["params"], {"steps": 40, "users": 3})
        self.assertEqual(stages_at(job, "relax.py:13")[0]["on"], "host")
        self.assertTrue(stages_at(job, "relax.py:10")[0]["code"][0].startswith("0.25 * "))
        self.cli("check", "docs/job.json", "--require", "vram.fits")

    def test_no_other_command_runs_the_stored_one(self):
        self.write("marks.py", "import numpy\nnumpy.ones(3).tofile('mark')\n")
        self.trace("marks.py")
        os.remove(self.folder / "mark")
        for words in ((), ("table",), ("check", "--require", "vram.fits")):
            self.cli(*words, "trace.json", "--gpu", "L4")
        self.assertFalse((self.folder / "mark").exists())


if __name__ == "__main__":
    unittest.main()
