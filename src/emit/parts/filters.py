"""The sizes and weights of filters, for libraries that lack them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np


def gaussian_passes(shape: Any, sigma: Any) -> Iterator[tuple[int, Any, Any]]:
    """For each axis that is blurred: it, SciPy's weights, and the indices that pad it."""
    for axis, width in enumerate(np.broadcast_to(sigma, len(shape))):
        if width > 0:
            radius = int(4 * width + 0.5)
            weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / width) ** 2)
            yield axis, weights / weights.sum(), np.pad(np.arange(shape[axis]), radius, "symmetric")


def paddings(kernel: Any, padding: Any) -> list[tuple[int, int]]:
    """What a convolution adds before and after each of the last two axes."""
    if padding == "same":
        return [((size - 1) // 2, size // 2) for size in kernel[-2:]]
    return [(pad, pad) for pad in np.broadcast_to(0 if padding == "valid" else padding, 2).tolist()]
