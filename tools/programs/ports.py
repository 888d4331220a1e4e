"""Writes the straightforward GPU port of a program. JAX programs run unchanged.

A port is the program without `setup` and its main, after the edits that its folder's edits.json
lists and these substitutions:

NumPy    numpy becomes cupy, and scipy becomes cupyx.scipy
PyTorch  calls that create tensors (outside constructors) gain device="cuda", and .numpy() becomes
         .cpu().numpy()
"""

from __future__ import annotations

import ast
import json
import re
from pathlib import Path

FACTORIES = "zeros ones empty full eye arange linspace rand randn randint randperm tensor"
ON_HOST = r"\.(optimize|stats|spatial\.transform)"  # the parts of SciPy that have no twin


def runtime_of(program: Path) -> str:
    source = program.read_text()
    return "jax" if "import jax" in source else "pytorch" if "import torch" in source else "numpy"


def edits_of(program: Path) -> list[list[str]]:
    """What substitution cannot do, as pairs of old and new text."""
    listed = json.loads(program.with_name("edits.json").read_text())
    return listed.get(program.stem, {}).get("edits", [])


def to_cupy(tree: ast.Module) -> str:
    source = re.sub(r"^(from|import) numpy", r"\1 cupy", ast.unparse(tree), flags=re.M)
    return re.sub(rf"^(from|import) scipy(?!{ON_HOST})", r"\1 cupyx.scipy", source, flags=re.M)


def to_cuda(tree: ast.Module) -> str:
    factories = {f"torch.{name}" for name in FACTORIES.split()}
    nodes = list(ast.walk(tree))
    constructors = (node for node in nodes if getattr(node, "name", None) == "__init__")
    on_host = {inner for node in constructors for inner in ast.walk(node)}
    for node in nodes:
        if isinstance(node, ast.Call) and node not in on_host:
            creates = ast.unparse(node.func) in factories
            node.keywords += [ast.keyword("device", ast.Constant("cuda"))] * creates
    return ast.unparse(tree).replace(".numpy()", ".cpu().numpy()")


def port_of(program: Path) -> str:
    source = program.read_text()
    if runtime_of(program) == "jax":
        return source
    for old, new in edits_of(program):
        if old not in source:
            raise ValueError(f"edits.json edits {old!r}, which {program.name} does not contain")
        source = source.replace(old, new)
    tree = ast.parse(source)
    untimed = ("def setup(", "if __name__")
    tree.body = [node for node in tree.body if not ast.unparse(node).startswith(untimed)]
    return to_cupy(tree) if runtime_of(program) == "numpy" else to_cuda(tree)
