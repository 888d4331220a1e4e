"""The processes that run cases. Each serves one runtime, so no two thread pools ever compete."""

import gc
import signal
import statistics
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gpuadvise_python.runner import inputs, timing
from gpuadvise_python.runner.job import Runner

from . import handwritten, scripts, variants
from .plan import PORTED, TINY_STEPS, Case
from .results import Results

CASE_LIMIT = 30  # seconds, after which the process is ended and the case is lost
LEAST_RUNS = 3
PATIENCE = 2.0  # seconds after which a slow job gets no further run
SAMPLE = 512
TOLERANCE = 0.02


@dataclass(frozen=True)
class Options:
    """What all workers of a run share. Without a `gpu` name the CPU plays both sides."""

    out: Path
    program: Path
    scripts: Path
    cpu: str
    gpu: str
    seconds: float


def make_runner(case: Case, transfer: str | None, options: Options) -> Runner:
    """That of the GPU version under a transfer, or with none that of the CPU version."""
    chosen = transfer or case.transfers[0]
    job = scripts.load_job(scripts.write_script(case, chosen, options.program, options.scripts))
    if case.runtime in PORTED:
        job = handwritten.ported(job, Path(case.workload).stem, case.runtime, case.spec(chosen))
    if case.settings.get("loop") == "compiled":
        job = variants.with_compiled_loop(job)
    if not options.gpu:
        library = job.gpu.runtime
        on_cpu: Any = lambda gpu, *rest: library(False, *rest)  # noqa: E731
        job = job._replace(gpu=job.gpu._replace(runtime=on_cpu), pinned=False, overlap=False)
    inputs.RANDOM.bit_generator.state = np.random.default_rng(0).bit_generator.state
    card = case.settings.get("gpu", {})
    if transfer and "memory" in card:
        return variants.StreamedRunner(job, card["memory"] - card["context_memory"])
    return Runner(job, gpu=bool(transfer))


def sample_of(array: Any) -> Any:
    """The magnitudes of evenly spread elements: factors may differ in sign."""
    picked = array.flat[np.linspace(0, array.size - 1, min(SAMPLE, array.size)).astype(int)]
    return np.abs(picked.astype(np.complex128))


def time_side(runner: Runner, side: str, seconds: float) -> tuple[dict[str, Any], list[Any]]:
    """A side's columns of a timings file, and a sample of each output."""
    first_run, outputs = timing.warm_up(runner, np.inf)
    samples = [sample_of(output) for output in outputs.values()]
    del outputs
    times = timing.repeat_runs(runner, np.inf, LEAST_RUNS, PATIENCE, seconds)
    figures = {"seconds": statistics.median(times), "runs": len(times), "first_run": first_run}
    return {f"{side}_{name}": value for name, value in figures.items()}, samples


def restart_peak(case: Case, options: Options) -> Any:
    """Gives the GPU's cached memory back. The result tells PyTorch's peak since."""
    if options.gpu and case.runtime == "numpy":
        import cupy

        cupy.get_default_memory_pool().free_all_blocks()
    if not options.gpu or case.runtime != "pytorch":
        return lambda: None
    import torch

    torch.cuda.synchronize()
    torch._C._cuda_clearCublasWorkspaces()  # which would count against every later case
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    return lambda: torch.cuda.max_memory_allocated() - before


def measure_case(case: Case, options: Options) -> list[str]:
    """Writes a row for each transfer of the case, and returns what looks wrong."""
    cpu, expected = time_side(make_runner(case, None, options), "cpu", options.seconds)
    doubts = [] if all(np.isfinite(x).all() for x in expected) else ["the outputs are not finite"]
    for transfer in case.transfers:
        gc.collect()  # a runner and its runtimes refer to each other
        peak = restart_peak(case, options)
        gpu, got = time_side(make_runner(case, transfer, options), "gpu", options.seconds)
        if any(
            np.linalg.norm(a - b) > TOLERANCE * np.linalg.norm(a) for a, b in zip(expected, got)
        ):
            doubts.append(f"the outputs differ under {transfer}")
        row = {"transfer": transfer, "cpu": options.cpu, "gpu": options.gpu}
        Results(options.out).add_timing(case, {**row, **cpu, **gpu, "gpu_peak_bytes": peak()})
    return doubts


def tiny_operator(case: Case, transfer: str | None, options: Options) -> float:
    """The seconds of a stage that adds two arrays of eight elements, run back to back."""
    runner = make_runner(case.tiny(), transfer, options)
    runner.run()
    return float(statistics.median(timing.repeat_runs(runner, np.inf, 7, PATIENCE, 0))) / TINY_STEPS


def warm(cases: list[Case], options: Options) -> None:
    """Runs each case once, only to fill the on-disk caches of compiled kernels."""
    warnings.simplefilter("ignore")
    for case in cases:
        try:
            if case.runtime not in ("numpy", "pytorch"):
                make_runner(case, None, options).run()
            make_runner(case, case.transfers[0], options).run()
        except Exception as error:  # the timed run reports it again, in the journal
            print(f"{case.key}: {error!r}"[:300], flush=True)
        gc.collect()


def measure(cases: list[Case], options: Options, stop_at: float) -> None:
    """Measures cases until the deadline. A failure that may have spoilt the GPU context ends it."""
    warnings.simplefilter("ignore")
    results, first = Results(options.out), cases[0]
    for device, transfer in (("cpu", None), ("gpu", "resident")):
        seconds = tiny_operator(first, transfer, options)
        results.add_host_figure(
            f"{first.runtime}_{device}_stage", first.threads or "", seconds, "s"
        )
    timing.settle()
    gc.freeze()
    for case in cases:
        start = time.monotonic()
        if start > stop_at:
            return
        results.note(case)
        signal.alarm(CASE_LIMIT)
        try:
            doubts = measure_case(case, options)
            results.note(case, seconds=round(time.monotonic() - start, 2), doubts=doubts)
        except Exception as error:  # one failing case must not cost the rest of a long run
            results.note(case, error=repr(error)[:600])
            print(f"{case.key}: {error!r}"[:300], flush=True)
            tiny_operator(first, "resident", options)  # raises where the context is lost
        gc.collect()
    signal.alarm(0)
