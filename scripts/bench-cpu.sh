#!/usr/bin/env bash
# Times the CPU kernels in turn with oneDNN and XNNPACK, and prints the tables of
# docs/measurements/performance-cpu.md. Fails if a built-in kernel fails a check or misses a target.
# It needs a build with those adapters, and an idle machine.
# Usage: scripts/bench-cpu.sh [REGEX] [--peer PLUGIN] [--out DIR] [--max-time T]
set -euo pipefail
root=$(dirname "$0")/..
exec /usr/bin/python3 -B "$root/scripts/bench/cpu.py" --build "${ACLBENCH_BUILD:-$root/build}" "$@"
