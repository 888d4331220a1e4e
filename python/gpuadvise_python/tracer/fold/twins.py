"""Calls that the port leaves on the host, although some GPU library has them."""

from __future__ import annotations

import re

from .steps import Step

LEAST_SHARE = 0.2  # of the run, from which such calls may decide the verdict
# The library, and the labels of the calls that it has.
ELSEWHERE = {
    "CuPy": r"scipy\.(interpolate\.|sparse\.linalg\.(eigsh|svds|lobpcg)$"
    r"|spatial\.(Delaunay$|c?KDTree\.(query_|count_n|sparse_d)))",
    "cuML": r"sklearn\.",
    "cuDF": r"pandas\b",
    "cuCIM": r"skimage\.",
    "cuGraph": r"networkx\.|scipy\.sparse\.(dijkstra|shortest_path|connected_components)",
    "cuDSS": r"scipy\.sparse\.(linalg\.(splu|factorized)|SuperLU\.solve)",
}


def twin_notes(steps: list[Step]) -> list[str]:
    total, notes = sum(step.time for step in steps), []
    for library, labels in ELSEWHERE.items():
        found = [step for step in steps if re.match(labels, step.label)]
        seconds = sum(step.time for step in found)
        if seconds > LEAST_SHARE * total:
            notes.append(
                f"Calls such as {max(found, key=lambda step: step.time).label} take "
                f"{seconds / total:.0%} of the run, and count as staying on the host. {library} "
                "may run them on a GPU, which is not modelled, so a port could gain more."
            )
    return notes
