#!/usr/bin/env bash
# Holds the OpenCL kernels to their targets and prints the table of docs/measurements/performance-gpu.md.
# Exits 1 if one is missed.
# The rows against cuBLAS, cuDNN and PyTorch need a python3 that has PyTorch with CUDA.
# Usage: scripts/bench-gpu.sh [--device SELECTOR] [--out DIR] [--jobs N] [SECTION...]
set -euo pipefail
exec python3 -B "$(dirname "$0")/bench/gpu.py" "$@"
