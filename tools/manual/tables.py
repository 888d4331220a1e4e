"""The reference tables, each from the output of a command."""

import json
import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tools.manual.blocks import ROOT, table

Schema = dict[str, Any]

KEYED = ("arrays", "stages", "transfer", "decision", "scenarios", "baselines")
GROUPS = ("gpu", "cpu", "vram", "cost", "payback", "buying", "stages.step", "arrays.data")
PARTS = {"cpu": "epyc-7763", "gpu": "rtx-4090"}
LONGEST_HINT = 50  # an error lists no more names than this


def run(*command: object, status: int = 0) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")
    if done.returncode != status:
        raise SystemExit(f"{command} exited with {done.returncode}:\n{done.stderr}")
    return done.stderr if status else done.stdout


def prose(text: str) -> str:
    """A message of the program as a table's cell, with its quoted pieces as code."""
    quoted = r"""(?<!\w)'([^']+)'(?!\w)|(\{.*\}|\[.*\]|"[^"]+"|--[a-z-]+)"""
    return re.sub(quoted, lambda found: f"`{found[1] or found[2]}`", text).removesuffix(".")


def listed(names: Iterable[str]) -> str:
    return "`" + " ".join(names) + "`"


def entries(help_text: str, heading: str) -> list[tuple[str, str]]:
    """The two columns under a heading of --help."""
    section = re.split(rf"\n{heading}.*:\n", help_text)[1].split("\n\n")[0]
    lines = re.sub(r"\n {3,}", " ", section).splitlines()
    return [
        (name, text) for name, text in (re.split(" {2,}", x.strip(), maxsplit=1) for x in lines)
    ]


def flags(help_text: str) -> list[str]:
    names = " ".join(name for name, _ in entries(help_text, "Options"))
    return [flag for flag in re.findall(r"--[a-z-]+", names) if flag != "--help"]


def commands(program: Path) -> dict[str, str]:
    main = run(program, "--help")
    options = [
        (f"`{name}`", prose(text))
        for name, text in entries(main, "Options")
        if "--help" not in name
    ]
    rows = []
    for name, text in entries(main, "Commands"):
        own = [flag for flag in flags(run(program, name, "--help")) if flag not in flags(main)]
        rows.append((f"`{name}`", prose(text), listed(own) if own else ""))
    return {
        "options": table(["option", "meaning"], options),
        "commands": table(["command", "what it does", "its own options"], rows),
    }


def forms(schema: Schema) -> Iterator[Schema]:
    """The schema, its alternatives, and what its lists and maps hold."""
    yield schema
    for inner in [
        *schema.get("anyOf", []),
        schema.get("items"),
        schema.get("additionalProperties"),
    ]:
        if isinstance(inner, dict):
            yield from forms(inner)


def properties(schema: Schema) -> Schema:
    return next((form["properties"] for form in forms(schema) if "properties" in form), {})


def key_table(keys: Schema) -> str:
    rows = []
    for key, schema in keys.items():
        by_side = "anyOf" in schema and list(properties(schema)) == ["cpu", "gpu"]
        words = [
            w for form in forms(schema) for w in form.get("enum", []) + form.get("examples", [])
        ]
        values = f". One of {listed(words)}" if words else ""
        rows.append((f"`{key}`" + " †" * by_side, prose(schema["description"]) + values))
    return table(["key", "meaning"], rows)


def workload_keys(top: Schema) -> dict[str, str]:
    return {"keys": key_table(top)} | {
        f"keys-{key}": key_table(properties(top[key])) for key in KEYED
    }


def figures(program: Path, top: Schema) -> dict[str, str]:
    """Those that the schema explains, and then the names of the rest."""
    tables = {}
    for side, name in PARTS.items():
        keys = {k: v for k, v in properties(top[side]).items() if k not in ("profile", "name")}
        found = json.loads(run(program, "profiles", name, "--format", "json"))["profiles"]
        profile = next(part for part in found if part["id"] == name)
        rows = [(f"`{key}`", prose(schema["description"])) for key, schema in keys.items()]
        rows.append(("others", listed(key for key in profile["figures"] if key not in keys)))
        tables[f"figures-{side}"] = table([f"{side.upper()} figure", "meaning"], rows)
    return tables


def condition_names(program: Path) -> str:
    """The error for an unknown name in a group lists the known ones."""
    rows = []
    for group in GROUPS:
        unknown = f"{group}.{'z' * 40} == 1"
        job = ROOT / "examples/xpcs-decision.json"
        error = run(program, "check", job, "--require", unknown, status=2)
        names = re.findall(rf"\b{group}\.(\w+)", error.split("there are ")[1])
        if len(names) == LONGEST_HINT:
            raise SystemExit(f"The list of names under '{group}' may have been cut short.")
        rows.append((f"`{re.sub(r'[.].*', '.NAME', group)}.`", listed(dict.fromkeys(names))))
    return table(["after", "comes one of"], rows)


def all_tables(program: Path) -> dict[str, str]:
    top = json.loads(run(program, "schema"))["properties"]
    return {
        **commands(program),
        **workload_keys(top),
        **figures(program, top),
        "conditions": condition_names(program),
        "operations": run(program.with_name("describe_operations"), "manual").strip(),
    }
