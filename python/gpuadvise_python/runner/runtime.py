"""What the runner and the stages ask of a library on one device."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np


class Runtime:
    """Stages call it `xp`, and take their library's modules from it."""

    passes: Callable[[float], Iterable[int]]  # of a loop in a stage; the runner may sample them

    def __init__(self, gpu: bool, precision: str, pinned: bool = False, source: str = "") -> None:
        self.gpu, self.precision, self.pinned, self.source = gpu, precision, pinned, source
        self.lane = 0
        self.kept: dict[Any, Any] = {}
        self.load()

    def load(self) -> None:
        """Imports the library."""

    def once(self, key: Any, make: Callable[..., Any], *arguments: Any) -> Any:
        """Makes a thing for each stream, the first time that it is asked for."""
        if (key, self.lane) not in self.kept:
            self.kept[key, self.lane] = make(*arguments)
        return self.kept[key, self.lane]

    def bind(self, function: Callable[..., list[Any]], in_parts: bool) -> Callable[..., list[Any]]:
        return partial(function, self)

    def run(self, part: Callable[..., list[Any]], *arrays: Any) -> list[Any]:
        """Runs a part of a stage that has no loop or wait in it."""
        return part(self, *arrays)

    def put(self, array: Any, name: str) -> Any:
        return array

    def get(self, array: Any, name: str) -> Any:
        return array

    def read(self, x: Any) -> Any:
        """The first element as a Python number, for which the host waits."""
        return x if isinstance(x, (int, float, complex)) else (x.ravel()[0] if x.ndim else x).item()

    def wait(self, arrays: Iterable[Any]) -> None:
        """Returns when the device has finished."""

    def pin(self, array: Any) -> Any:
        """A copy in page-locked memory."""
        return array

    def use_stream(self, number: int) -> None:
        """Later copies and kernels go to one of two queues, which run side by side."""
        self.lane = number

    def copy(self, x: Any) -> Any:
        return x.copy()

    def transpose(self, x: Any, axes: Any) -> Any:
        if len(axes) == 2 != x.ndim:
            return x.swapaxes(*axes)
        return getattr(x, "permute", x.transpose)(axes or tuple(range(x.ndim))[::-1])

    def conv2d(
        self, x: Any, w: Any, bias: Any = None, stride: Any = 1, padding: Any = 0, **options: Any
    ) -> Any:
        """PyTorch's, which here also takes one image and one kernel."""
        if x.ndim < 4:
            kernels = w if x.ndim == 3 else w[None, None]
            y = self.conv2d(
                x.reshape(1, -1, *x.shape[-2:]), kernels, bias, stride, padding, **options
            )
            return y[0] if x.ndim == 3 else y[0, 0]
        return self.convolve(x, w, bias, stride, padding, **options)

    def convolve(self, x: Any, w: Any, bias: Any, stride: Any, padding: Any, **options: Any) -> Any:
        gaps = pair(options.get("dilation", 1))
        pads = paddings(w.shape, padding, gaps)
        y = self.correlate(x, w, pair(stride), pads, gaps, options.get("groups", 1))
        return y if bias is None else y + bias[:, None, None]

    correlate: Callable[..., Any]

    def picked(self, x: Any, index: Any) -> Any:
        return x[index]

    def assign(self, x: Any, index: Any, values: Any) -> Any:
        x[index] = values
        return x


class Package:
    """Imports the modules of a package as they are asked for."""

    def __init__(self, name: str) -> None:
        self.package_name = name

    def __getattr__(self, module: str) -> Any:
        setattr(self, module, importlib.import_module(f"{self.package_name}.{module}"))
        return getattr(self, module)


def gaussian_passes(shape: Any, sigma: Any) -> Iterator[tuple[int, Any, Any]]:
    """For each axis that is blurred: it, SciPy's weights, and the indices that pad it."""
    for axis, width in enumerate(np.broadcast_to(sigma, len(shape))):
        if width > 0:
            radius = int(4 * width + 0.5)
            weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / width) ** 2)
            yield axis, weights / weights.sum(), np.pad(np.arange(shape[axis]), radius, "symmetric")


def pair(value: Any) -> Any:
    return np.broadcast_to(value, 2).tolist()


def paddings(kernel: Any, padding: Any, gaps: Any) -> list[tuple[int, int]]:
    """What a convolution adds before and after each of the last two axes."""
    if padding == "same":
        spans = [(size - 1) * gap for size, gap in zip(kernel[-2:], gaps)]
        return [(span // 2, span - span // 2) for span in spans]
    return [(pad, pad) for pad in pair(0 if padding == "valid" else padding)]
