#!/usr/bin/env bash
# Measures how far aclbench's times and its gate can be believed; see docs/measurements/timing-accuracy.md.
# Usage: scripts/bench-timing.sh [spin] [cold] [resnet] [gate] [separate]; --help lists the options.
set -euo pipefail
exec python3 "$(dirname "$0")/bench/timing.py" "$@"
