"""Runs workload files for real, on the CPU and the GPU, and records their times."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "python"))
