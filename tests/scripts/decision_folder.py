"""What the tests of records and of the gate share."""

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
FIT = "xpcs-decision.json"
SAMPLER = "xpcs-sampler.json"


def block(*words):
    return f"<!-- BEGIN_GPUADVISE {' '.join(words)} -->\n<!-- END_GPUADVISE -->\n"


class InFolder(unittest.TestCase):
    """A folder with the example, whose threshold is so high that only its conditions can trip."""

    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name).resolve()
        for name in (FIT, SAMPLER):
            shutil.copy(ROOT / "examples" / name, self.folder)
        self.change(FIT, min_speedup=1000)

    def change(self, file, /, **keys):
        merged = {**json.loads(self.read(file)), **keys}
        self.write(file, json.dumps({k: v for k, v in merged.items() if v is not None}, indent=1))

    def trip(self):
        self.change(FIT, transfer="once")
        self.change(SAMPLER, workers=1)

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(text.encode())

    def command(self, words, status=0, cwd=".", input=None, **variables):
        environment = {
            "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}",
            # The sanitizer would otherwise hold on to freed memory, which a test here measures.
            "ASAN_OPTIONS": "quarantine_size_mb=1",
            "HOME": str(self.folder),
            **variables,
        }
        done = subprocess.run(
            words,
            cwd=self.folder / cwd,
            env=environment,
            input=input and input.encode(),
            capture_output=True,
            check=False,
        )
        self.assertEqual(done.returncode, status, (done.stdout + done.stderr).decode())
        self.out = done.stdout.decode()
        return done.stderr.decode() if status == 2 else self.out

    def cli(self, *words, **options):
        """Returns standard output, or for bad input the error."""
        return self.command([PROGRAM, *words], **options)
