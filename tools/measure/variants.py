"""Two ways to run a job that plans ask for, and that `gpuadvise bench` only predicts."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gpuadvise_python.runner.job import Job, Loop, Runner, Stage
from gpuadvise_python.runner.with_jax import Jax

PIECE_SHARE = 0.25  # of the usable GPU memory, for the inputs of one streamed piece

Values = dict[str, Any]


def unrolled(steps: list[Any]) -> list[Stage]:
    """The stages in the order in which they run."""
    lists = (unrolled(s.body) * int(s.times) if isinstance(s, Loop) else [s] for s in steps)
    return [stage for stages in lists for stage in stages]


def fori_loop(
    key: Any, xp: Any, once: Callable[[Values], Values], values: Values, count: int
) -> Values:
    """JAX's compiled loop."""

    def body(iteration: Any, carried: Values) -> Values:
        xp.key = xp.jax.random.fold_in(key, iteration)
        return once(values | carried)

    results = xp.jax.eval_shape(once, values)
    start = {name: values.get(name, xp.jnp.zeros_like(like)) for name, like in results.items()}
    return dict(xp.lax.fori_loop(0, count, body, start))


def cuda_graph(xp: Any, once: Callable[[Values], Values], values: Values, count: int) -> Values:
    """PyTorch's: one graph of all iterations, and a Python loop on the CPU."""

    def loop(state: Values) -> Values:
        for _ in range(count):
            state = state | once(state)
        return state

    def capture() -> tuple[Any, Values, Values]:
        graph, inputs = xp.torch.cuda.CUDAGraph(), {n: x.clone() for n, x in values.items()}
        once(inputs)  # libraries may not start up in a capture
        with xp.torch.cuda.graph(graph):
            return graph, inputs, loop(inputs)

    if not xp.gpu:
        return loop(values)
    graph, inputs, results = xp.once("graph", capture)
    for name, array in values.items():
        inputs[name].copy_(array)
    graph.replay()
    return dict(results)


def with_compiled_loop(job: Job) -> Job:
    """All iterations become one stage. The job has one size of batch, and no host stage."""
    phases, is_jax = job.cpu.full.phases, job.cpu.runtime is Jax
    stages, later = unrolled(phases["iteration"]), phases.get("batch end", [])
    first_use = {n: n in s.reads for s in reversed(stages) for n in s.reads + s.writes}
    reads = [name for name, is_read in first_use.items() if is_read]
    live = {*reads, *job.outputs}.union(
        *(s.reads for s in unrolled(later + phases.get("job end", [])))
    )
    writes = sorted(live & {name for stage in stages for name in stage.writes})

    def iterations(xp: Any, *arrays: Any) -> list[Any]:
        def once(values: Values) -> Values:
            values = dict(values)
            for stage in stages:
                values.update(zip(stage.writes, stage.function(xp, *map(values.get, stage.reads))))
            return {name: values[name] for name in writes}

        loop: Any = functools.partial(fori_loop, xp.next_key()) if is_jax else cuda_graph
        results = loop(xp, once, dict(zip(reads, arrays)), job.iterations)
        return [results[name] for name in writes]

    batch = job.cpu.full._replace(
        phases=phases | {"iteration": [Stage("iterations", iterations, reads, writes)]}
    )
    version = job.cpu._replace(full=batch)
    return job._replace(cpu=version, gpu=version, iterations=1)


class StreamedRunner(Runner):
    """Out-of-core: arrays as long as the largest input pass through the GPU in equal pieces.

    A stage that reads such an array runs once a piece. Its results of the same length come down
    into one host array; its other results are sums over the pieces.
    """

    def __init__(self, job: Job, usable_bytes: float) -> None:
        super().__init__(job, gpu=True)
        self.length = len(max(self.inputs.values(), key=lambda array: int(array.nbytes)))
        long_bytes = sum(a.nbytes for a in self.inputs.values() if len(a) == self.length)
        self.piece = math.ceil(self.length / math.ceil(long_bytes / (PIECE_SHARE * usable_bytes)))

    def run_stage(self, stage: Stage, runtime: Any, function: Any, timed: bool) -> None:
        host = self.held[None]
        long = {n for n in stage.reads if np.shape(host.get(n, 0))[:1] == (self.length,)}
        if stage.host or not long:
            return super().run_stage(stage, runtime, function, timed)
        parts: dict[str, list[Any]] = {}
        whole: Values = {}
        for start in range(0, self.length, self.piece):
            rows = slice(start, min(start + self.piece, self.length))
            arrays = (
                runtime.put(host[name][rows], name) if name in long else self.fetch(runtime, name)
                for name in stage.reads
            )
            for name, value in zip(stage.writes, function(*arrays)):
                if value.shape[:1] != (rows.stop - start,):
                    parts.setdefault(name, []).append(value)
                    continue
                if name not in whole:
                    dtype = str(value.dtype).removeprefix("torch.")
                    whole[name] = np.empty((self.length, *value.shape[1:]), dtype)
                copy_into(whole[name][rows], value, runtime)
        self.store(None, whole.items())
        sums = (functools.reduce(lambda a, b: a + b, values) for values in parts.values())
        self.store(runtime, zip(parts, sums))


def copy_into(target: Any, array: Any, runtime: Any) -> None:
    """Downloads with no copy in between, where the library can."""
    if hasattr(runtime, "torch"):
        runtime.torch.from_numpy(target).copy_(array)
    elif hasattr(array, "get"):
        array.get(out=target)
    else:
        target[...] = runtime.get(array, "")
