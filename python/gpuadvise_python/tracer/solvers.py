"""SciPy's iterative solvers. CuPy's are the same loops in Python, with a wait in each trip, so
their cost follows the number of iterations, which only the run can tell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from .calls import Call


class Iteration(NamedTuple):
    products: int  # with the matrix, and as many with a preconditioner
    transposed: int  # products with its transpose
    dots: int  # and norms
    updates: int  # of the form x += a * y


# Counted from the algorithms in Barrett et al., Templates for the Solution of Linear Systems, and
# for least squares Paige and Saunders. A step of GMRES is at the middle of a cycle of 20.
STEPS = {
    "cg": Iteration(1, 0, 3, 3),
    "minres": Iteration(1, 0, 3, 6),
    "bicg": Iteration(1, 1, 3, 5),
    "qmr": Iteration(1, 1, 5, 8),
    "cgs": Iteration(2, 0, 3, 6),
    "bicgstab": Iteration(2, 0, 6, 6),
    "gmres": Iteration(1, 0, 4, 3),
    "lsqr": Iteration(1, 1, 3, 5),
    "lsmr": Iteration(1, 1, 3, 6),
}


class Counter:
    """A solver's `callback`, in front of the user's own."""

    def __init__(self, callback: Any) -> None:
        self.callback, self.count = callback, 0

    def __call__(self, *arguments: Any) -> Any:
        self.count += 1
        return self.callback and self.callback(*arguments)


def count_iterations(_: Any, function: Any, arguments: Any, keywords: dict[str, Any]) -> None:
    if function.__name__.startswith("ls"):
        return  # these return their count
    if function.__name__ == "gmres" and keywords.get("callback") is None:
        keywords["callback_type"] = "pr_norm"  # once a step, and `maxiter` keeps its meaning
    keywords["callback"] = Counter(keywords.get("callback"))


def iterations_of(keywords: dict[str, Any], result: Any) -> int:
    counter = keywords.get("callback")
    return max(1, int(counter.count if isinstance(counter, Counter) else result[2]))


def calls_of(name: str, iterations: int, matrices: Sequence[str], x: str, b: str) -> list[Call]:
    step = STEPS[name.rpartition(".")[2]]
    scalar = x.partition("[")[0] + "[()]"
    body = [("{0} @ {1}", [matrix, x]) for matrix in matrices] * step.products
    body += [("{0}.T @ {1}", [matrices[0], b])] * step.transposed
    body += [("{0} @ {1} / {2}", [x, x, scalar])] * (step.dots - 1)
    body += [("{0} += {1} * {2}", [x, scalar, x])] * step.updates
    body += [("bool(np.linalg.norm({0}) < 1.5)", [x])]
    calls = [Call(name, template, operands, lead="    ") for template, operands in body]
    work = (iterations - 1) * sum(call.size + 1e5 for call in calls)
    return [Call("for", f"for _ in range({iterations}):", checked=False, size=work), *calls]
