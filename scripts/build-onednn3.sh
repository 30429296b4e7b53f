#!/usr/bin/env bash
# Builds the oneDNN adapter against another installation, as the backend `onednn3`, and prints the plugin's path.
# Usage: scripts/build-onednn3.sh PREFIX [BUILD_FOLDER]
# To get one:  micromamba create -p PREFIX -c conda-forge 'onednn>=3=omp*'
# That build needs its own C++ runtime, so run aclbench with LD_PRELOAD=PREFIX/lib/libstdc++.so.6.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
prefix=$(realpath "${1:?usage: $0 PREFIX [BUILD_FOLDER]}")
build=$(realpath -m "${2:-$root/build-onednn3}")

cmake -S "$root/ops/adapters" -B "$build" -DACLBENCH_ADAPTERS=onednn -DACLBENCH_ONEDNN_NAME=onednn3 \
    -DCMAKE_PREFIX_PATH="$prefix" -DONEDNN_INCLUDE_DIR="$prefix/include" -DONEDNN_LIBRARY="$prefix/lib/libdnnl.so" >&2
cmake --build "$build" >&2
echo "$build/modules/libaclbench-onednn3.so"
