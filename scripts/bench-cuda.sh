#!/usr/bin/env bash
# Tests the CUDA device on a GPU, and prints its figures for docs/measurements/timing-accuracy.md.
# Exits 1 if a target is missed.
# It needs Nsight Compute (ncu), and a python3 that has PyTorch with CUDA and Triton.
# Usage: scripts/bench-cuda.sh [--out DIR] [SECTION...]
set -euo pipefail
exec python3 -B "$(dirname "$0")/bench/cuda.py" "$@"
