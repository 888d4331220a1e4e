"""What the loops of the ports mean on the GPU: each thread takes its stride of the range."""

import importlib
from typing import Any

cuda: Any = importlib.import_module("numba.cuda")

WARP_MASK = 0xFFFFFFFF


def _each(count: int) -> range:
    return range(cuda.grid(1), count, cuda.gridsize(1))


def _rows(count: int) -> range:
    return range(cuda.grid(2)[1], count, cuda.gridsize(2)[1])


def _accumulate(total: Any, value: float) -> None:
    for distance in (16, 8, 4, 2, 1):
        value += cuda.shfl_down_sync(WARP_MASK, value, distance)
    if cuda.laneid == 0:
        cuda.atomic.add(total, 0, value)


each = columns = cuda.jit(device=True)(_each)
rows = cuda.jit(device=True)(_rows)
accumulate = cuda.jit(device=True)(_accumulate)
