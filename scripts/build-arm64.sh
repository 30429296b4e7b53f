#!/usr/bin/env bash
# Installs what is missing, cross-builds aclbench for arm64, and prints the folder that holds the result.
set -euo pipefail
cd "$(dirname "$0")/.."

# shellcheck source=scripts/packages.sh
source scripts/packages.sh
install_missing cmake ninja-build g++-aarch64-linux-gnu

[[ -e build-arm64/build.ninja ]] || cmake --preset arm64 >&2
cmake --build --preset arm64 --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
echo "$PWD/build-arm64/aclbench-arm64"
