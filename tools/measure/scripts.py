"""A case's job, from the script that `gpuadvise bench` writes for it."""

import hashlib
import json
import subprocess
from pathlib import Path
from typing import Any

from gpuadvise_python.runner import inputs, job, with_jax, with_loops, with_numpy, with_torch

from .plan import Case

RUNNER_FOLLOWS = "# ---- The rest runs and times the job above. ----"
FLOATS = {"fp64": "float64", "fp32": "float32"}


def with_real_fit(spec: dict[str, Any]) -> dict[str, Any]:
    """A real fit for `jacobian`: the widths of p peaks, at 13 operations and an exp an entry."""
    *points, peaks = (f"({size})" for size in spec.pop("jacobian"))
    real = FLOATS[spec["precision"]]
    model = [
        f"t = arange(points).astype({real}) / points",
        f"d = t[:, None] - arange(peaks).astype({real}) / peaks",
        "u = d * (3 * theta)",
        "s = u * u",
        "q = 1 / (1 + s)",
        "f = exp(-s) * q",
        "r = sum(f, axis=1) - data",
        "J = -6 * d * u * f * (1 + q)",
    ]
    step = {"code": "theta = theta - 0.001 * tanh(solve(J.T @ J, J.T @ r))"}
    if spec["transfer"]["pattern"] == "per-iteration":  # which here means a step on the host
        spec["transfer"]["pattern"], step["on"] = "once", "host"
    return spec | {
        "params": spec.get("params", {}) | {"points": " * ".join(points), "peaks": peaks},
        "arrays": {"data": ["points"], "theta": ["peaks"]},
        "stages": [{"code": model}, step],
        "outputs": ["theta"],
    }


def write_script(case: Case, transfer: str, program: Path, folder: Path) -> Path:
    """A script that is already there is kept, so a machine that measures needs no gpuadvise."""
    spec = case.spec(transfer)
    text = json.dumps(with_real_fit(spec) if "jacobian" in spec else spec)
    path = (
        folder / f"{Path(case.workload).stem}-{hashlib.sha256(text.encode()).hexdigest()[:12]}.py"
    )
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        done = subprocess.run([program, "bench", "-"], input=text, capture_output=True, text=True)
        if done.returncode or "is left out" in done.stderr:
            raise ValueError(done.stderr)
        path.write_text(done.stdout.partition(RUNNER_FOLLOWS)[0], "ascii")
    return path


def load_job(script: Path) -> job.Job:
    """The cases of a process share one runner, in place of the copy that follows each script."""
    names: dict[str, Any] = {}
    for module in (inputs, job, with_jax, with_loops, with_numpy, with_torch):
        names.update(vars(module))
    exec(compile(script.read_text("ascii"), script, "exec"), names)
    loaded: job.Job = names["job"]()
    return loaded
