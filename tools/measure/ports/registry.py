"""How a Numba kernel is written once for both devices.

`each` and `rows` become `prange` on the CPU, and `columns` a plain loop; on the GPU all three are
spread over the threads. native/kernels.cpp has the same kernels in C++.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Array = Any
Scalars = dict[str, Any]
Launch = Callable[..., None]  # launch(kernel, extent of its parallel loops, *arguments)
Buffers = dict[str, Array]
Iteration = Callable[[Launch, Buffers, Scalars], None]

each = rows = columns = range


def accumulate(total: Array, value: float) -> None:
    """Adds a thread's partial sum to `total[0]`."""
    total[0] += value


@dataclass(frozen=True)
class Port:
    """One iteration of a workload, and the shapes of its buffers other than the inputs."""

    iteration: Iteration
    scratch: dict[str, str]


PORTS: dict[str, Port] = {}


def port(workload: str, **scratch: str) -> Callable[[Iteration], Any]:
    """Registers the function as one iteration of the workload file of that name."""
    return lambda iteration: PORTS.setdefault(workload, Port(iteration, scratch))
