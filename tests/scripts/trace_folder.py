"""What the tests of `trace` share."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(sys.argv.pop(1)).resolve()
ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {**os.environ, "OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}


def needs(*packages):
    missing = [name for name in packages if importlib.util.find_spec(name) is None]
    return unittest.skipIf(
        missing or sys.version_info < (3, 10), f"needs {missing or 'Python 3.10'}"
    )


class InFolder(unittest.TestCase):
    """A folder with the programs of tests/data/trace, and another for temporary files."""

    maxDiff = None

    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder, self.scratch = (Path(temporary.name).resolve() / name for name in "ab")
        shutil.copytree(ROOT / "tests/data/trace", self.folder)
        self.scratch.mkdir()
        self.environment = {**ENVIRONMENT, "TMPDIR": str(self.scratch)}

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def read(self, name="trace.json"):
        return (self.folder / name).read_text()

    def run_words(self, *words, status=0, cwd="."):
        done = subprocess.run(
            words,
            cwd=self.folder / cwd,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        self.out, self.err = done.stdout, done.stderr
        return done.stderr if status else done.stdout

    def cli(self, *words, **options):
        """Returns standard output, or on failure standard error."""
        return self.run_words(PROGRAM, *words, **options)

    def trace(self, command, *options):
        self.cli("trace", "--gpu", "L4", *options, "--", sys.executable, *command.split())
        return json.loads(self.read())

    def refused(self, command, *options):
        """The message of a trace that fails, and leaves nothing behind."""
        error = self.cli("trace", *options, "--", sys.executable, *command.split(), status=2)
        self.assertFalse((self.folder / "trace.json").exists())
        self.assertEqual(list(self.scratch.iterdir()), [])
        return error

    def answer(self, *options):
        return json.loads(self.cli("trace.json", "--gpu", "L4", "--format", "json", *options))


def stages_at(workload, line):
    return [stage for stage in workload["stages"] if stage.get("at") == line]


def code_of(workload):
    return [line for stage in workload["stages"] for line in stage.get("code", [])]
