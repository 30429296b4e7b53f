#!/usr/bin/env bash
# Checks the NEON kernels and the Arm Compute Library's adapter from an x86 Debian machine: cross-builds aclbench and
# hunts under qemu-user. Emulated times mean nothing, so none is taken.
# Usage: scripts/maintenance/test-arm.sh [CASES]        CASES for each backend and operator, 500 by default
#        scripts/maintenance/test-arm.sh -- ARGUMENT... builds, then runs the Arm aclbench with these arguments
# Needs: apt-get install g++-aarch64-linux-gnu qemu-user
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
build=$root/build-arm
sysroot=$build/sysroot

for tool in aarch64-linux-gnu-g++ qemu-aarch64; do
    if ! command -v "$tool" >/dev/null; then
        echo "$tool is missing: apt-get install g++-aarch64-linux-gnu qemu-user" >&2
        exit 3
    fi
done

"$root/scripts/arm-sysroot.sh" "$sysroot" >&2
if [ ! -e "$build/cmake_install.cmake" ]; then  # The last file of a configuration that succeeded.
    ARM_SYSROOT=$sysroot cmake -S "$root" -B "$build" --toolchain "$root/cmake/Arm64Cross.cmake" \
        -DCMAKE_CXX_FLAGS_RELEASE="-O1 -DNDEBUG" >&2
fi
cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2

# The workers are Arm programs too, and the kernel cannot start them by itself.
export QEMU_LD_PREFIX=$sysroot ACLBENCH_WORKER_LAUNCHER=qemu-aarch64
aclbench() { qemu-aarch64 "$build/aclbench" "$@"; }

if [ "${1:-}" = -- ]; then
    aclbench "${@:2}"
    exit
fi

cases=${1:-500}
out=$(mktemp -d "$build/hunts.XXXX")
failed=()
hunt() {
    aclbench hunt --backend "$1" --op "$2" --impl all --cases "$cases" --out "$out/$1-$2" \
        --known-failures "$root/configs/known-failures.yaml" || failed+=("$2 on $1")
}
for op in permute conv2d pool2d matmul binary activation softmax reduce concat; do
    hunt cpu "$op"
    hunt acl "$op"
done

if [ ${#failed[@]} -gt 0 ]; then
    printf 'failed: %s\n' "${failed[@]}" >&2
    echo "The results are in $out" >&2
    exit 1
fi
