"""Holds `gpuadvise schema` and the manual's workloads to the program, with a real validator."""

import json
import re
import subprocess
import sys
import unittest
from pathlib import Path

try:
    import jsonschema
except ImportError:
    print("skipped: needs the Python package jsonschema")
    sys.exit(77)

PROGRAM = sys.argv.pop(1)
ROOT = Path(__file__).resolve().parents[2]
JOB = {"cpu": "EPYC 7763", "gpu": "H100 SXM5", "stages": [{"flops": 1e9}]}


def run(*arguments, text=""):
    return subprocess.run(
        [PROGRAM, *arguments], input=text, capture_output=True, encoding="utf-8", check=False
    )


def load(text):
    return json.loads(re.sub(r"^\s*//.*$", "", text, flags=re.MULTILINE))


def properties_in(schema):
    """Every (key, its schema), at any depth."""
    if isinstance(schema, dict):
        yield from schema.get("properties", {}).items()
        schema = list(schema.values())
    if isinstance(schema, list):
        for part in schema:
            yield from properties_in(part)


SCHEMA = json.loads(run("schema").stdout)
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)


class SchemaTest(unittest.TestCase):
    def test_it_is_a_schema_that_describes_every_key(self):
        jsonschema.Draft7Validator.check_schema(SCHEMA)
        self.assertEqual(
            [key for key, part in properties_in(SCHEMA) if not part["description"]], []
        )

    def test_examples_and_cases_are_valid(self):
        paths = [*ROOT.glob("examples/*.json"), *ROOT.glob("tests/data/cases/*.json")]
        paths += [*ROOT.glob("tests/data/inputs/clean-*.json")]
        paths += [*ROOT.glob("measurements/**/workloads/*.json")]
        self.assertGreater(len(paths), 20)
        for path in paths:
            with self.subTest(path.name):
                VALIDATOR.validate(load(path.read_text(encoding="utf-8")))

    def test_templates_are_valid(self):
        listed = run("init", "--help").stdout.split("Templates:\n")[1].split("\n\n")[0]
        names = [line.split()[0] for line in listed.splitlines()]
        self.assertEqual(len(names), 8)
        for name in names:
            with self.subTest(name):
                VALIDATOR.validate(load(run("init", name).stdout))

    def test_it_refuses_what_the_reader_refuses(self):
        for change in (
            {"iteratons": 5},
            {"version": 2},
            {"threads": 0},
            {"threads": None},
            {"precision": "int8"},
            {"transfer": {"pined": True}},
            {"workers": {"host": 1}},
            {"arrays": {"x": [1] * 33}},
            {"stages": [{"flops": 1, "each": "step"}]},
            {"stages": [{"io": {"bytes": 1}}]},
            {"revisit": [{"name": "no condition"}]},
        ):
            with self.subTest(change):
                self.assertFalse(VALIDATOR.is_valid({**JOB, **change}))
                self.assertEqual(run("-", text=json.dumps({**JOB, **change})).returncode, 2)

    def test_the_program_knows_every_hardware_figure_offered(self):
        for side in ("cpu", "gpu"):
            keys = {key for key, _ in properties_in(SCHEMA["properties"][side])}
            part = {**dict.fromkeys(keys, 1), "profile": JOB[side], "name": "x", "made_up": 1}
            errors = run("-", text=json.dumps({**JOB, side: part}, indent=1)).stderr
            self.assertEqual(re.findall(r"unknown key '(\w+)'", errors), ["made_up"])

    def test_the_manual_s_workloads_are_valid_and_answered(self):
        pages = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
        examples = map(load, re.findall(r"```json\n(\{.*?)```", pages, flags=re.DOTALL))
        jobs = [job for job in examples if "stages" in job or "jacobian" in job]
        self.assertGreater(len(jobs), 3)
        for job in jobs:
            VALIDATOR.validate(job)
            self.assertEqual(run("-", text=json.dumps(job)).stderr, "")


if __name__ == "__main__":
    unittest.main()
