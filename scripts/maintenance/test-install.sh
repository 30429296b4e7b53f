#!/usr/bin/env bash
# Clones the committed tree, builds and installs it, deletes the clone, and runs a sweep from what is left.
# Usage: scripts/maintenance/test-install.sh [--conda] [CMAKE_OPTION...]
# --conda takes the libraries from conda-forge's current releases. CC and CXX choose the compiler.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/packages.sh
install_missing "${build_packages[@]}" git

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet "file://$PWD" "$work/clone"
cd "$work"

options=()
if [[ ${1:-} == --conda ]]; then
    shift
    micromamba create --yes --quiet --prefix "$work/conda" --channel conda-forge --override-channels \
        fmt yaml-cpp cli11 libhwy benchmark nlohmann_json utfcpp
    options+=("-DCMAKE_PREFIX_PATH=$work/conda")
    find conda/conda-meta -name '*.json' -printf '%f\n' | sort | sed -nE 's/^((fmt|yaml|cli11|libhwy|bench|nloh).*)-.*/\1/p'
fi

cmake -S clone -B clone/build -G Ninja "${options[@]}" "$@"
cmake --build clone/build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
cmake --install clone/build --prefix installed >/dev/null
rm -rf clone
mv installed moved
moved/bin/aclbench run moved/share/aclbench/configs/smoke.yaml --backend cpu --backend opencl --strict
