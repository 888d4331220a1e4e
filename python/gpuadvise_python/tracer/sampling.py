"""Past a budget, a hot loop or function of small NumPy calls is traced on only some passes.

Its passes are still all counted, and its stages are scaled up to them at the end.
"""

from __future__ import annotations

from .places import Line, Nest
from .recorder import Recorder
from .stages import Stage

BUDGET = 150_000  # operations, all of which are traced
HOT = 10_000  # passes of one region
SMALL_CALL = 50e-6  # seconds; a tap adds little to a longer one
# Passes in a row, so that most of them see their operands made, and a prime to start them again.
BURST, PERIOD = 50, 1499


class Sampler:
    def __init__(self, recorder: Recorder, lines: set[Line], nests: set[Nest], nest: Nest) -> None:
        self.recorder, self.lines, self.nests, self.nest = recorder, lines, nests, nest
        self.passes = self.skipped = 0
        self.runs_before = {stage: stage.runs for stage in self.stages()}

    def stages(self) -> list[Stage]:
        return [s for s in self.recorder.ordered if s.line in self.lines and s.nest in self.nests]

    def is_worthwhile(self) -> bool:
        """A library with a tap of its own, or one that is calling back, would still see all."""
        recorder = self.recorder
        if recorder.operations < BUDGET or recorder.packages or recorder.thread().open:
            return False
        return all(
            stage.seconds.total < SMALL_CALL * stage.runs * max(1, len(stage.calls))
            for stage in self.runs_before
        )

    def skips(self, counts_trips: bool) -> bool:
        self.passes += 1
        if self.passes % PERIOD <= BURST:
            return False
        self.skipped += 1
        self.nest.trips += counts_trips
        self.recorder.untimed = True
        return True

    def scale_up(self) -> None:
        for stage in self.stages():
            seen = stage.runs - self.runs_before.get(stage, 0)
            more = round(seen * self.skipped / max(1, self.passes - self.skipped))
            factor = 1 + more / max(1, stage.runs)
            stage.runs += more
            stage.seconds.total *= factor
            stage.python.total *= factor
            stage.taps = round(stage.taps * factor)
