"""Names for params and arrays: the program's own where they are free."""

from __future__ import annotations

import builtins
import keyword
import re

from ..calls import ITEM_BYTES, words

# What code and counts already give a meaning to, and the keys that `--set` would take instead.
TAKEN = {*ITEM_BYTES, *dir(builtins), *keyword.kwlist} | words(
    """np scipy torch F aten lax jax jnp rng math unknown pi e inf nan ceil floor sqrt log log2
    log10 batch items iterations threads workers loop name version params precision cpu gpu
    runtime fuse arrays stages outputs batch_size transfer jacobian reserve fixed decision watch"""
)


class Names:
    def __init__(self, *given: str) -> None:
        self.used = {*given}

    def fresh(self, wanted: str) -> str:
        wanted = re.sub(r"[^A-Za-z0-9_]", "", wanted).strip("_") or "value"
        if wanted in TAKEN or re.fullmatch(r"\d.*|v\d+", wanted):
            wanted = f"the_{wanted}"
        name, count = wanted, 1
        while name in self.used:
            count += 1
            name = f"{wanted}_{count}"
        self.used.add(name)
        return name
