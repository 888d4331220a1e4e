"""What a tap tells the recorder: calls as code over types, and the memory that they touch."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

ITEM_BYTES = {
    "bool": 1, "int8": 1, "uint8": 1, "int16": 2, "uint16": 2, "int32": 4, "uint32": 4,
    "int64": 8, "uint64": 8, "fp16": 2, "bf16": 2, "fp32": 4, "fp64": 8,
    "complex64": 8, "complex128": 16,
}  # fmt: skip
TYPE = re.compile(rf"\b({'|'.join(ITEM_BYTES)})\[(\(\)|[\d, ]+)\]")


def words(text: str) -> set[str]:
    return set(text.split())


def type_text(dtype: str, shape: Sequence[int]) -> str:
    """An operand as code spells it: fp32[64, 10], or fp64[()] for a scalar."""
    return f"{dtype}[{', '.join(map(str, shape)) or '()'}]"


def bytes_in(text: str) -> int:
    """The size of all the types that a piece of code names."""
    return sum(
        ITEM_BYTES[dtype] * math.prod(map(int, re.findall(r"\d+", shape)))
        for dtype, shape in TYPE.findall(text)
    )


class Call:
    """One operation. Calls are compared by identity, so a tap makes each once and keeps it.

    name      what the report calls it. With no sizes in it, as it also groups calls into bins
    template  its code, with {0}, {1} ... for the operands: "F.relu({0})"
    operands  their types: ("fp32[64, 10]",)
    result    the type that it gave, or several with ", " between them; empty if it gave no array
    names     what the stage's code has in place of each operand's type: a variable, or the `key`
              of an earlier call to nest there
    key       tells it from the other calls of its line
    lead      what stands before it on its line: an indent and an assignment
    waits     the host waits for its result, so it is named among the lines that force a wait
    share     of the mask that was true, where the data decide the size of the result
    checked   false for a line that is no operation, such as `for _ in range(8):`
    size      how much work it is, to bin by; by default the bytes of its operands and result
    """

    def __init__(
        self,
        name: str,
        template: str,
        operands: Sequence[str] = (),
        result: str = "",
        *,
        names: Sequence[str | int | None] = (),
        key: int = 0,
        lead: str = "",
        waits: bool = False,
        share: float | None = None,
        checked: bool = True,
        size: float | None = None,
    ) -> None:
        self.name, self.template, self.operands, self.result = name, template, operands, result
        self.names, self.lead, self.waits, self.share = names, lead, waits, share
        self.key, self.checked = key, checked
        self.size = bytes_in(" ".join([template, *operands, result])) if size is None else size


class Flow:
    """An array of the workload: all the buffers that one call of one stage made or first read."""

    def __init__(self, buffer: Buffer, is_input: bool) -> None:
        self.dtype, self.shape, self.nonzeros = buffer.dtype, buffer.shape, buffer.nonzeros
        self.name, self.library, self.banded = buffer.name, buffer.library, buffer.banded
        self.is_input = is_input
        self.buffers = 0  # how many went in, for an input
        self.returned = 0  # how many the traced function returned


class Buffer:
    """One allocation, which all its views share. It describes an array, and never holds one."""

    __slots__ = (
        "banded",
        "dtype",
        "flow",
        "host",
        "library",
        "name",
        "nbytes",
        "nonzeros",
        "shape",
    )

    def __init__(
        self, library: str, dtype: str, shape: tuple[int, ...], nbytes: int, host: bool = False
    ) -> None:
        self.library, self.dtype, self.shape, self.nbytes = library, dtype, shape, nbytes
        self.host = host  # it is in host memory in the port too, so it holds none on the GPU
        self.name = ""
        self.nonzeros = 0
        self.banded = False
        self.flow: Flow | None = None
