#!/usr/bin/env bash
# Runs the scripts of `gpuadvise bench` on a real GPU, under every runtime, and prints what failed.
# The checks run side by side, so the times in their logs mean nothing.
#
#     tools/device/check-bench.sh PROGRAM OUTDIR
set -u

if [ $# -ne 2 ]; then
    echo "usage: $0 PROGRAM OUTDIR" >&2
    exit 2
fi
program=$1
out=$2
tests=$(dirname "$0")/../../tests/scripts/bench_test.py
mkdir -p "$out"
export OMP_NUM_THREADS=2 OPENBLAS_NUM_THREADS=2 NUMBA_NUM_THREADS=2

names=()
processes=()
start() {
    names+=("$1")
    timeout "${CHECK_SECONDS:-55}" python3 -B "$tests" "$program" --gpu -v "${@:2}" \
        >"$out/bench-$1.log" 2>&1 &
    processes+=($!)
}

for runtime in numpy jax pytorch native numba; do
    start "$runtime-operations" --runtime "$runtime" -k every_operation
    start "$runtime-statements" --runtime "$runtime" -k statements -k scatters -k half -k waits -k typed
    start "$runtime-transfers" --runtime "$runtime" -k batches
done
start round-trip RoundTrip

failed=0
for i in "${!names[@]}"; do
    if wait "${processes[$i]}"; then
        echo "ok      ${names[$i]}"
    else
        echo "FAILED  ${names[$i]} (status $?; 124 is a time-out)"
        grep -E '^(FAIL|ERROR|[A-Za-z_.]*(Error|Exception))' "$out/bench-${names[$i]}.log" |
            cut -c1-200 | head -8
        failed=1
    fi
done
exit $failed
