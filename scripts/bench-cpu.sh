#!/usr/bin/env bash
# Times the CPU kernels in turn with their peers, and prints the table of docs/measurements/performance-cpu.md. Fails if
# a built-in kernel fails a check or misses a target. It needs an idle machine, and a build with the adapters.
# --models needs a python3 that has onnx and onnxruntime.
# Usage: scripts/bench-cpu.sh [REGEX] [--peer PLUGIN] [--models ONNX...] [--out DIR] [--max-time T]
set -euo pipefail
root=$(dirname "$0")/..
PYTHONPATH=$root/scripts exec python3 -B "$root/scripts/bench/cpu.py" --build "${ACLBENCH_BUILD:-$root/build}" "$@"
