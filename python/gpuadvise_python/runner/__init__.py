"""Runs and times a job, on the CPU and the GPU.

`gpuadvise bench` appends these files to a script in the order of their names, without their imports
of one another. So their top-level names must differ, and each such import must fit on one line.
"""
