"""Describes the machine well enough to model one that is in no profile."""

from __future__ import annotations

import ctypes
import os
import platform
import re
import subprocess
from pathlib import Path
from typing import Any


def read_text(path: str) -> str:
    return Path(path).read_text() if os.path.exists(path) else ""


def describe_cpu() -> dict[str, Any]:
    """The part of the machine that this process may use. An unknown figure is 0."""
    info, sys_cpu = read_text("/proc/cpuinfo"), "/sys/devices/system/cpu/cpu"

    def field(key: str) -> str:
        return (re.findall(rf"^{key}\s*: *(.+)$", info, re.MULTILINE) or [""])[0]

    def distinct(path: str) -> int:
        return len({read_text(f"{sys_cpu}{k}/topology/{path}") for k in allowed} - {""})

    linux = hasattr(os, "sched_getaffinity")
    allowed = os.sched_getaffinity(0) if linux else set(range(os.cpu_count() or 1))
    quota = re.match(r"(\d+) (\d+)", read_text("/sys/fs/cgroup/cpu.max"))
    threads = min(len(allowed), -(-int(quota[1]) // int(quota[2]))) if quota else len(allowed)
    flags = field("flags").split()
    cpu: dict[str, Any] = {
        "name": field("model name") or platform.processor() or platform.machine(),
        "family": f"{field('vendor_id')} {field('cpu family')}".strip() or field("CPU implementer"),
        "model": field("model") or field("CPU part"),
        "sockets": min(distinct("physical_package_id") or 1, threads),
        "cores": min(distinct("thread_siblings_list") or threads, threads),
        "threads": threads,
        "vector_bytes": 64 if "avx512f" in flags else 32 if "avx2" in flags else 16,
        "clock": 1e6 * float(field("cpu MHz") or 0),
        "boost_clock": 1e3 * float(read_text(f"{sys_cpu}0/cpufreq/cpuinfo_max_freq") or 0),
    }
    if platform.system() == "Darwin":
        cpu["name"] = subprocess.getoutput("sysctl -n machdep.cpu.brand_string")
    for cache, index in (("l1", 0), ("l2", 2), ("l3", 3)):
        size = read_text(f"{sys_cpu}0/cache/index{index}/size")
        cpu[cache] = 1024 * int(size.strip("K\n") or 0)
    if hasattr(os, "sysconf"):
        cpu["memory"] = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return cpu


def describe_gpu() -> dict[str, Any] | None:
    """The first card that the CUDA driver shows, or None."""
    try:
        cuda = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return None
    name, memory = ctypes.create_string_buffer(256), ctypes.c_size_t()
    if cuda.cuInit(0) or cuda.cuDeviceGetName(name, len(name), 0):
        return None
    cuda.cuDeviceTotalMem_v2(ctypes.byref(memory), 0)

    def attribute(number: int) -> int:
        value = ctypes.c_int()
        cuda.cuDeviceGetAttribute(ctypes.byref(value), number, 0)
        return value.value

    # The numbers are those of CUdevice_attribute. Clocks are in kHz.
    sms, clock, l2, fp64_ratio, memory_clock, bus_bits = map(attribute, (16, 13, 38, 87, 36, 37))
    lanes = 64 if (attribute(75), attribute(76)) in ((6, 0), (7, 0), (7, 5), (8, 0)) else 128
    gpu = {"name": name.value.decode(), "memory": memory.value, "sm_count": sms, "l2": l2}
    fp32, bandwidth = 2e3 * sms * lanes * clock, 2e3 * memory_clock * bus_bits / 8
    return {**gpu, "fp32": fp32, "fp64": fp32 / max(fp64_ratio, 1), "bandwidth": bandwidth}
