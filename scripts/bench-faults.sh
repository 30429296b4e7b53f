#!/usr/bin/env bash
# Hunts for each planted fault with three seeds, and prints a table of what was found. Fails if a fault is
# missed or given a wrong reason, or if a correct kernel fails. It needs a build with ACLBENCH_TESTS=ON.
# Usage: scripts/bench-faults.sh [REGEX] [--seeds N...] [--quick] [--cases N] [--jobs N] [--build DIR] [--keep DIR]
set -euo pipefail
root=$(dirname "$0")/..
exec /usr/bin/python3 -B "$root/tests/faults/hunt_all.py" --build "${ACLBENCH_BUILD:-$root/build}" "$@"
