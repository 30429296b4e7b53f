#!/usr/bin/env bash
# Times the CPU kernels in turn with their peers, and prints the table of docs/measurements/performance-cpu.md. Fails if
# a built-in kernel fails a check or misses a target. It needs an idle machine, and the build that test.sh makes.
# Usage: scripts/bench-cpu.sh [REGEX] [--peer PLUGIN] [--models ONNX...] [--out DIR] [--max-time T]
set -euo pipefail
root=$(dirname "$0")/..
build=${ACLBENCH_BUILD:-$root/build}
PYTHONPATH=$root/scripts:$build/python-packages exec /usr/bin/python3 -B "$root/scripts/bench/cpu.py" --build "$build" "$@"
