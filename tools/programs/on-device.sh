#!/usr/bin/env bash
# Describes and calibrates a machine with an NVIDIA card, and times programs on it.
#
#     tools/programs/on-device.sh GPUADVISE OUTDIR measurements/programs-a/*.py
set -u
gpuadvise=$1
out=$2
shift 2
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE OPENBLAS_NUM_THREADS OMP_NUM_THREADS
mkdir -p "$out"
{
    lscpu | grep -E '^(Model|CPU\(s\)|Thread|Core|Socket|L[123]|Hypervisor)'
    nvidia-smi --format=csv --query-gpu=name,driver_version,pcie.link.gen.max
    python3 -m pip list 2>/dev/null | grep -E '^(numpy|scipy|cupy.*|torch|jax) '
} | tee "$out/machine.txt"
"$gpuadvise" calibrate --out "$out/machine.json" >/dev/null
python3 -m tools.programs time --out "$out" "$@"
