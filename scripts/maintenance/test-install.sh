#!/usr/bin/env bash
# Usage: scripts/maintenance/test-install.sh [--conda] [CMAKE_OPTION]...
#
# Checks that an installed aclbench works without its sources. It clones the last commit, builds it and installs it.
# Then it deletes the clone, moves the installed folder, and runs a sweep from there.
#
#   --conda   Build with conda-forge's current releases of the libraries
#
# The environment variables CC and CXX choose the compiler.
set -euo pipefail
# shellcheck source=scripts/maintenance/help.sh
source "$(dirname "$0")/help.sh"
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
