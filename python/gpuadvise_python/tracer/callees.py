"""Sorts what the user's code calls: its own, array code with a GPU twin, or work for the host."""

from __future__ import annotations

import collections
import sys
from collections.abc import Callable
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from . import solvers
from .calls import words
from .recorder import Recorder

PLAIN, NEEDS_VALUES, ITERATES, TWIN, HOST = range(5)

PLAIN_TYPES = frozenset({
    int, float, bool, complex, str, bytes, list, tuple, dict, set, frozenset, range, slice,
    type(None), type(...), collections.deque, collections.defaultdict, collections.Counter,
})  # fmt: skip
PLAIN_PACKAGES = {
    "builtins", "itertools", "functools", "_functools", "operator", "_operator", "collections",
    "_collections", "typing", "types", "dataclasses", "contextlib", "enum", "abc", "__main__",
}  # fmt: skip
BUILTINS = {
    **dict.fromkeys(words("float int bool complex round range min max"), NEEDS_VALUES),
    **dict.fromkeys(["zip", "enumerate", "sum"], ITERATES),
    **dict.fromkeys(["print", "open", "input", "sorted"], HOST),
    "abs": TWIN,
}  # fmt: skip
STARTS_PROCESSES = ("multiprocessing", "subprocess", "joblib", "concurrent.futures.process")

# The modules that CuPy and cupyx.scipy mirror, and how code spells them.
MIRRORED = {
    "numpy": "np", "numpy.linalg": "np.linalg", "numpy.fft": "np.fft", "numpy.random": "np.random",
    "numpy.lib.stride_tricks": "np.lib.stride_tricks",
    **{f"scipy.{name}": f"scipy.{name}" for name in (
        "fft", "fftpack", "linalg", "ndimage", "signal", "signal.windows", "special", "sparse",
        "sparse.linalg", "spatial.distance",
    )},
}  # fmt: skip
TREES = ("KDTree", "cKDTree")  # of scipy.spatial, which CuPy mirrors only in part
NO_TWIN = words(
    """load save savez savez_compressed loadtxt savetxt genfromtxt fromfile frombuffer fromstring
    fromiter memmap tofile tobytes dump dumps array2string array_str array_repr vectorize eig
    eigvals schur qz sqrtm logm funm solve_banded solveh_banded eig_banded eigh_tridiagonal
    solve_sylvester solve_continuous_are solve_discrete_are solve_continuous_lyapunov
    solve_discrete_lyapunov eigs eigsh svds lobpcg expm_multiply lgmres gcrotmk splu spilu
    factorized butter cheby1 cheby2 ellip bessel firwin iirnotch iirfilter"""
)
# These only look at shapes and types, or make something that is no array.
BOOKKEEPING = words(
    """shape ndim size dtype finfo iinfo errstate seterr isscalar issubdtype result_type can_cast
    promote_types iscomplexobj isrealobj broadcast_shapes ndindex default_rng RandomState Generator
    SeedSequence PCG64 seed spawn issparse set_printoptions next_fast_len setflags"""
)
# Whole numbers among their arguments are data, as for a ufunc.
TAKE_VALUES = words("where clip fill array asarray copy")


class Callee(NamedTuple):
    kind: int
    name: str = ""  # as code spells it, or for a method its bare name
    is_method: bool = False
    prepare: Callable[..., None] | None = None  # gets the recorder, and the call
    has_sizes: bool = True  # whole numbers among its arguments may be sizes or axes


IS_PLAIN = Callee(PLAIN)
callees: dict[object, Callee] = {}
owners: dict[type, str] = dict.fromkeys(PLAIN_TYPES, "")


def package_of(recorder: Recorder, module: object) -> str:
    """The library that a module is of. Empty for the user's, and for those that need no tap."""
    package = str(module).partition(".")[0]
    path = getattr(sys.modules.get(str(module)), "__file__", None)
    mine = path in recorder.places.modules
    return "" if mine or package in PLAIN_PACKAGES or package in recorder.packages else package


def owner_of(recorder: Recorder, operands: tuple[Any, ...]) -> str:
    """The library whose operator these operands call for; empty if it needs no tap here."""
    found = ""
    for operand in operands:
        kind = type(operand)
        owner = owners.get(kind)
        if owner is None:
            if any(base.__module__.partition(".")[0] in recorder.packages for base in kind.__mro__):
                owner = "tapped"
            elif recorder.numpy and recorder.numpy.handles(kind):
                owner = "numpy"
            else:
                owner = package_of(recorder, kind.__module__) or "tapped"
            owners[kind] = owner
        if owner == "tapped":
            return ""
        if owner and found in ("", "numpy"):
            found = owner
    return found


def callee_of(recorder: Recorder, function: Any, written: str) -> Callee:
    kind = type(function)
    key: object
    if kind is MethodType:
        if id(getattr(function.__func__, "__code__", None)) in recorder.places.scopes:
            return IS_PLAIN
        key = (type(function.__self__), function.__func__)
    elif kind is BuiltinFunctionType and not isinstance(function.__self__, ModuleType):
        owner = function.__self__
        key = (type(owner), function.__name__, type(owner).__name__ == "ufunc" and id(owner))
    elif kind is partial:
        inner = callee_of(recorder, function.func, "")
        return Callee(HOST, inner.name) if inner.kind in (TWIN, HOST) else IS_PLAIN
    elif kind is FunctionType and "<locals>" in function.__qualname__:
        key = function.__code__  # a closure may hold arrays, so it is not kept
    else:
        named = kind.__module__ == "builtins" or kind.__name__ in (
            "ufunc",
            "_ArrayFunctionDispatcher",
        )
        key = function if named or isinstance(function, type) or is_cython(kind) else kind
    try:
        callee = callees.get(key)
    except TypeError:  # it cannot be hashed
        return IS_PLAIN
    if callee is None:
        callee = callees[key] = classify(recorder, function, written)
    return callee


def is_tree(kind: object) -> bool:
    return getattr(kind, "__name__", "") in TREES and kind.__module__.startswith("scipy.spatial")


def is_cython(kind: type) -> bool:
    return kind.__name__ in ("cython_function_or_method", "fused_cython_function", "fortran")


def classify(recorder: Recorder, function: Any, written: str) -> Callee:
    routine = isinstance(function, (type, FunctionType, MethodType, BuiltinFunctionType))
    routine = routine or type(function).__module__.startswith("numpy") or is_cython(type(function))
    name = str(getattr(function, "__name__", written)) if routine else type(function).__name__
    receiver = getattr(function, "__self__", None) if routine else None
    if isinstance(receiver, ModuleType):
        receiver = None
    numpy = recorder.numpy
    if numpy:
        if isinstance(function, type) and issubclass(function, numpy.scalar):
            return Callee(NEEDS_VALUES, "float")
        if is_tree(function):
            return Callee(TWIN, "scipy.spatial.KDTree")
        spelled = numpy.method_name(receiver, name) or mirrored_name(function, (written, name))
        if spelled:
            bare = spelled.rpartition(".")[2]
            if bare in BOOKKEEPING:
                return IS_PLAIN
            if spelled.startswith("scipy.sparse.linalg.") and bare in solvers.STEPS:
                return Callee(TWIN, spelled, prepare=solvers.count_iterations)
            values = type(function).__name__ == "ufunc" or bare in TAKE_VALUES
            kind = HOST if bare in NO_TWIN else TWIN
            return Callee(kind, spelled, spelled == bare, has_sizes=not values)
    if receiver is not None:
        owner = receiver if isinstance(receiver, type) else type(receiver)
        module = (
            getattr(getattr(function, "__func__", None), "__module__", None) or owner.__module__
        )
        name = f"{owner.__name__}.{name}"
    else:
        module = getattr(function, "__module__", None) if routine else None
        module = module or type(function).__module__
    if not routine and package_of(recorder, type(function).__module__) == "":
        return IS_PLAIN
    return of_module(recorder, str(module), name, receiver is not None)


def of_module(recorder: Recorder, module: str, name: str, is_method: bool) -> Callee:
    if module in ("builtins", "io", "_io") and name in BUILTINS:
        return Callee(BUILTINS[name], name, has_sizes=False)
    if module in ("math", "cmath"):
        return Callee(NEEDS_VALUES, "float")
    if module == "copy":
        return Callee(TWIN, "np.copy")
    if module.startswith("numba") and "Dispatcher" not in name:
        return Callee(HOST, f"numba.{name}", prepare=restore_code)
    if not package_of(recorder, module):
        return IS_PLAIN
    public = [part for part in module.lstrip("_").split(".")[:2] if not part.startswith("_")]
    label = ".".join([*public[: 2 if public[0] == "scipy" else 1], name])
    if module.startswith(STARTS_PROCESSES) or name == "system" or "ProcessPool" in name:
        recorder.to_children.add(label)
    return Callee(HOST, label, is_method)


def mirrored_name(function: Any, names: tuple[str, ...]) -> str:
    for module, spelling in MIRRORED.items():
        members = getattr(sys.modules.get(module), "__dict__", {})
        for name in names:
            if members.get(name) is function:
                return f"{spelling}.{name}"
    return ""


def restore_code(recorder: Recorder, function: Any, arguments: tuple[Any, ...], _: Any) -> None:
    """Numba compiles bytecode, so `njit(f)` must get f as it was written."""
    for argument in arguments:
        if isinstance(argument, FunctionType):
            argument.__code__ = recorder.places.original(argument.__code__)
