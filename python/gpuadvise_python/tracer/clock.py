"""Elapsed time without the time that other programs kept the thread from running."""

from __future__ import annotations

import os
from time import perf_counter, process_time

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def queued() -> float:
    """How long this thread has waited for a core so far. Only Linux says."""
    try:
        file = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
    except OSError:
        return 0.0
    try:
        return int(os.read(file, 100).split()[1]) * 1e-9
    finally:
        os.close(file)


class Stopwatch:
    def __init__(self) -> None:
        self.queued, self.cpu, self.began = queued(), process_time(), perf_counter()

    def wall(self) -> float:
        return perf_counter() - self.began

    def seconds(self) -> float:
        """A wait behind the program's own threads is real, so their CPU time sets a floor."""
        wall = self.wall()
        floor = (process_time() - self.cpu) / CORES
        return min(wall, max(wall - (queued() - self.queued), floor))
