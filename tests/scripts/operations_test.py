"""Runs every row of the table of operations in real NumPy, PyTorch and JAX.

    operations_test.py PATH/TO/gpuadvise [WORD ...]

A case is one expression over typed operands, such as `np.sum(fp32[3, 4], axis=0)`, which both
gpuadvise and the library evaluate. Shape, type, and view or copy must agree, unless one of the two
refuses it. Arguments are drawn by the names of a row's parameters; tests/data/operations/*.txt has
the cases that cannot be. With WORDs, only cases that hold one run, and refusals are listed too.
"""

import itertools
import math
import os
import random
import re
import subprocess
import sys
import time
import warnings
from pathlib import Path

os.environ.update(JAX_PLATFORMS="cpu", JAX_ENABLE_X64="1", OMP_NUM_THREADS="1")
try:
    import jax
    import numpy as np
    import scipy.sparse
    import scipy.spatial
    import torch
except ImportError as error:
    print(f"skipped: {error}")
    sys.exit(77)

CASES = Path(__file__).parents[1] / "data" / "operations"
TYPES = {"fp16": "float16", "fp32": "float32", "fp64": "float64", "bf16": "bfloat16"} | {
    name: name
    for name in [
        "bool",
        "uint8",
        "uint16",
        "uint32",
        "uint64",
        "int8",
        "int16",
        "int32",
        "int64",
        "complex64",
        "complex128",
    ]
}
ROOTS = {
    "numpy": ["np", "scipy", "rng", "ndarray", "math", "time"],
    "torch": ["torch", "F", "aten", "Tensor"],
    "jax": ["jnp", "jsp", "jax", "lax", "Array"],
}
CASES_A_NAME = {"numpy": 12, "torch": 8, "jax": 3}
BY_MACHINE_OR_DATA = ["torch.cuda.is_available", "scipy.linalg.eig"]  # real eigenvectors stay real

# In a pool, T is the case's type, U another, and @ the library.
ARRAYS = ["T[6]", "T[4, 6]", "T[4, 4]", "T[2, 4, 4]", "T[4, 1, 3]", "T[6, 4].T", "T[4, 8][:, :6]"]
AXES = ["0", "1", "-1", "-2"]
POOLS = {
    name: pool
    for names, pool in {
        "a x m v f input data tensor1 tensor2 start end real imag abs angle element test": ARRAYS,
        "volume logits": ARRAYS,
        "y b other weight values": [*ARRAYS[:4], "U[4]", "U[6]", "U[4, 4]", "U[()]", "2", "0.5"],
        "condition mask": ["bool[6]", "bool[4]", "bool[4, 4]"],
        "index": ["int64[3]", "int64[4, 2]", "int64[4]", "1"],
        "axis": [*AXES, "None", "(0, 1)", "(-1,)"],
        "axis1 axis2 source destination": AXES,
        "axes": ["(1, 0)", "(2, 0, 1)", "1", "((0,), (0,))"],
        "dtype": ["@.float32", "@.float64", "@.int32"],
        "shape size dimensions reps output_shape": [
            "3",
            "(2, 3)",
            "(4, 4)",
            "(2, 4, 6)",
            "(-1, 2)",
            "(3, 1)",
        ],
        "arrays lines keys": ["[T[4], U[4]]", "[T[4, 4], T[4, 4], U[4, 4]]", "T[4], T[6]"],
        "n N M num k kth offset shift repeats sections decimals bins step length window_shape "
        "high stop order deg num_samples iterations window_length target": ["1", "2", "3", "4"],
        "low min max value val fill_value loc scale lam p sigma zoom Wn": ["0.5", "1", "0.25"],
        "q": ["0.5", "[0.25, 0.5, 0.75]"],
        "ord": ["1", "2", "@.inf", "'fro'", "'nuc'", "None"],
        "mode": ["'same'", "'valid'", "'full'", "'reflect'", "'r'", "'complete'", "'economic'"],
        "weights": ["fp64[3]", "T[6]", "T[4]", "fp64[3, 3]"],
        "pad_width": ["1", "(1, 2)", "((1, 0), (2, 2))", "(1, 1, 0, 2)"],
        "indexing": ["'ij'", "'xy'"],
        "key": ["jax.random.key(0)"],
        "upper": ["True", "False"],
    }.items()
    for name in names.split()
}


class Operands:
    """Makes `fp32[3, 4]` an array of the library, and remembers it."""

    def __init__(self, library, name, made):
        self.library, self.name, self.made = library, name, made

    def __getitem__(self, shape):
        shape = shape if isinstance(shape, tuple) else (shape,)
        if self.name == "bool":
            values = np.arange(math.prod(shape)).reshape(shape) % 2 == 0
        elif "int" in self.name:
            values = np.ones(shape)
        else:
            values = np.random.default_rng(0).uniform(0.1, 0.2, shape)
        if (
            self.name != "bool"
            and "int" not in self.name
            and len(shape) > 1
            and shape[-1] == shape[-2]
        ):
            values = (values + values.swapaxes(-1, -2)) / 2 + np.eye(shape[-1]) / 2
        if self.library == "torch":
            array = torch.tensor(values).to(getattr(torch, self.name))
        else:
            array = np.array(values, self.name if self.name != "bfloat16" else jax.numpy.bfloat16)
        self.made.append(array)
        return jax.numpy.asarray(array) if self.library == "jax" else array

    def __call__(self, value):
        return bool(value)  # the only one of these names that Python calls


def evaluate(library, code, made):
    names = {
        "np": np,
        "scipy": scipy,
        "torch": torch,
        "F": torch.nn.functional,
        "aten": torch.ops.aten,
        "jax": jax,
        "jnp": jax.numpy,
        "jsp": jax.scipy,
        "lax": jax.lax,
        "math": math,
        "time": time,
        "rng": np.random.default_rng(0),
        "csr": lambda matrix, _: scipy.sparse.csr_array(matrix),
    }
    names |= {short: Operands(library, name, made) for short, name in TYPES.items()}
    if library == "jax":
        try:  # far quicker than compiling each operation
            found = []
            jax.eval_shape(lambda: found.append(eval(code, names)))
            return found[0]
        except jax.errors.JAXTypeError:
            pass
    return eval(code, names)


def is_view(result, made):
    if isinstance(result, torch.Tensor):
        return any(
            result.untyped_storage().data_ptr() == x.untyped_storage().data_ptr() for x in made
        )
    return any(np.may_share_memory(result, x) for x in made)


def difference(ours, real, made, assumed):
    """What is wrong with `ours`, or None."""
    kind = ours[0]
    if real is None or kind == "other":  # it works in place, or gives a device or a key
        return None
    if isinstance(real, scipy.spatial.cKDTree):  # the table has the array of its points
        real = real.data.copy()
    if kind == "dtype":
        return None if TYPES[ours[1]] == str(real).removeprefix("torch.") else f"is {real}"
    if kind == "tuple" or isinstance(real, (tuple, list)):
        if kind == "array" and isinstance(real, list):
            return None if np.shape(real) == ours[1] else f"has shape {np.shape(real)}"
        if kind != "tuple" or not isinstance(real, (tuple, list)) or len(real) != len(ours[1]):
            return f"is a {type(real).__name__}"
        return next(
            filter(None, (difference(*pair, made, assumed) for pair in zip(ours[1], real))), None
        )
    shape = tuple(getattr(real, "shape", ()))
    if kind == "number":
        known = not math.isnan(ours[1]) and not isinstance(real, jax.core.Tracer)
        return f"is {real}" if shape or (known and not np.isclose(ours[1], float(real))) else None
    if len(shape) != len(ours[1]) or (shape != ours[1] and not assumed):
        return f"has shape {shape}"
    if hasattr(real, "dtype") and str(real.dtype).removeprefix("torch.") != TYPES[ours[2]]:
        weak = getattr(real, "weak_type", False)  # JAX lets the next operand decide
        return None if weak else f"has type {real.dtype}"
    mutable = isinstance(real, (np.ndarray, torch.Tensor)) and shape and all(shape)
    if (
        mutable
        and not isinstance(made[0] if made else None, jax.Array)
        and is_view(real, made) != ours[3]
    ):
        return "is a copy" if ours[3] else "is a view"
    return None


def spellings_of(name):
    """The libraries that have a row's name, and how each writes it."""
    if name[0] in "*+":
        found = {"numpy": "np.", "jax": "jnp."} | ({"torch": "torch."} if name[0] == "*" else {})
        return [(library, root + name[1:]) for library, root in found.items()]
    root, _, rest = name.partition(".")
    if not root:
        return [(library, name) for library in ROOTS]
    method = root in ("ndarray", "Tensor", "Array")
    found = [
        (library, "." + rest if method else name)
        for library, roots in ROOTS.items()
        if root in roots
    ]
    return found + [("numpy", "np.random." + rest)] * (root == "rng")


def drawn_call(chance, library, name, signature):
    arguments, by_position = [], True
    for part in filter(None, signature.split(", ")):
        by_position &= part != "*"
        spellings, _, default = part.lstrip("*").partition("=")
        spellings = spellings.partition(":")[0].split("|")
        pool = ["True", "False"] if default in ("True", "False") else POOLS.get(spellings[0])
        if not pool or (default and chance.random() < 0.6):
            by_position &= not default
            continue
        keyword = chance.choice(spellings)
        if library == "torch":
            keyword = {"axis": "dim", "keepdims": "keepdim"}.get(keyword, keyword)
        by_position &= not default or chance.random() < 0.5
        arguments.append(("" if by_position else keyword + "=") + chance.choice(pool))
        by_position &= not part.startswith("*")
    if name.startswith(".") and arguments:
        name = arguments.pop(0) + name
    kinds = ["fp64", "fp32"] * 3 + ["int64", "int32", "uint8", "complex64", "bool"]
    types = {"T": chance.choice(kinds), "U": chance.choice(kinds)}
    code = re.sub(r"\b[TU](?=\[)", lambda found: types[found[0]], f"{name}({', '.join(arguments)})")
    return code.replace("@", ROOTS[library][0])


def written_cases():
    for path in sorted(CASES.glob("*.txt")):
        for line in path.read_text().splitlines():
            if line and not line.startswith("#"):
                libraries, _, pattern = line.partition(": ")
                pieces = [
                    piece.split("|") if odd % 2 else [piece]
                    for odd, piece in enumerate(re.split("[{}]", pattern))
                ]
                for library, choice in itertools.product(
                    libraries.split(), itertools.product(*pieces)
                ):
                    yield library, "".join(choice).replace("$", ROOTS.get(library, [""])[0] + ".")


class Comparison:
    def __init__(self, describe):
        self.describer = subprocess.Popen(
            [describe], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.reached, self.faults, self.refusals, self.agreed = set(), [], [], 0

    def run(self, library, code):
        """Whether both sides take the case."""
        print(library, code, file=self.describer.stdin, flush=True)
        line = self.describer.stdout.readline()
        assert line, f"gpuadvise crashed on {code}"
        answer, made = eval(line), []
        if isinstance(answer, str) and library == "jax":
            return False
        try:
            real = evaluate(library, code, made)
        except Exception:  # noqa: BLE001 - the libraries refuse in many ways
            return False
        if isinstance(answer, str):
            self.refusals.append(f"{code}: {answer}")
            return False
        ours, rows, assumed = answer
        self.reached.update(rows)
        if ours[0] != "array":  # a call that gives no array leaves no trace in the program
            self.reached.update(re.findall(r"(\w+)\(", code))
        fault = difference(ours, real, made if library != "jax" else [], assumed)
        if fault and not (library == "jax" and fault == "is a copy"):
            self.faults.append(f"{code} {fault} in {library}, and here it is {ours}")
        else:
            self.agreed += 1
        return True


def main():
    warnings.simplefilter("ignore")
    describe, words = Path(sys.argv[1]).with_name("describe_operations"), sys.argv[2:]
    listed = subprocess.run([describe, "rows"], capture_output=True, text=True, check=True).stdout
    rows = [eval(line) for line in listed.splitlines()]
    comparison, own = Comparison(describe), set()

    def wanted(code):
        return not words or any(word in code for word in words)

    for library, code in written_cases():
        if library == "own":
            own.update(code.split())
        elif wanted(code):
            comparison.run(library, code)
    for _, names, signature, torch_signature, _ in rows:
        for library, name in itertools.chain.from_iterable(map(spellings_of, names.split())):
            if not wanted(name) or name in BY_MACHINE_OR_DATA:
                continue
            chance, taken = random.Random(name + signature), 0
            forms = [name] + ["." + name.split(".")[1]] * (
                library != "jax" and name.count(".") == 1
            )
            for _ in range(72 if library != "jax" else 24):
                chosen = torch_signature if library == "torch" and torch_signature else signature
                taken += comparison.run(
                    library, drawn_call(chance, library, chance.choice(forms), chosen)
                )
                if taken == CASES_A_NAME[library]:
                    break
    missed = [
        f"no case reaches {row[1]} ({row[2]})"
        for number, row in enumerate(rows)
        if number not in comparison.reached
        and row[1].split()[0].split(".")[-1] not in own
        and wanted(row[1])
        and not comparison.reached & set(re.findall(r"(\w+)(?: |$)", row[1]))
    ]
    print(
        *dict.fromkeys(comparison.faults + missed + (comparison.refusals if words else [])),
        sep="\n",
    )
    print(
        f"{len(rows)} rows: {comparison.agreed} cases agree, {len(comparison.faults)} differ, "
        f"{len(comparison.refusals)} are refused, and {len(missed)} rows have none"
    )
    sys.exit(bool(comparison.faults or missed))


if __name__ == "__main__":
    main()
