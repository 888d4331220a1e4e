"""Ports whole programs to a GPU, times them, and scores `gpuadvise trace` against the times."""
