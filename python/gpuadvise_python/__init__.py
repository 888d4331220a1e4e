"""The Python side of gpuadvise: the runner of benchmark scripts, and the tracer."""
