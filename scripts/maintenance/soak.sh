#!/usr/bin/env bash
# The hunts of the built-in kernels that take too long for the tests. Run it after scripts/test.sh.
# Usage: scripts/maintenance/soak.sh [cpu] [opencl] [intel] [oclgrind] [sanitizers]   (default: all)
# ACLBENCH names the program, JOBS the cases checked at once, and SEED the cases.
set -euo pipefail
cd "$(dirname "$0")/../.."

program=${ACLBENCH:-build/aclbench}
hunt() { "$program" hunt --impl all --jobs "${JOBS:-$(nproc)}" --seed "${SEED:-0}" "$@"; }

soak_cpu() { hunt --backend cpu --cases 20000; }
soak_opencl() { hunt --backend opencl --cases 2000; }
soak_oclgrind() { hunt --oclgrind --cases 100; }

soak_intel() (
    environment=$(scripts/install-intel-opencl.sh)
    eval "$environment"
    hunt --backend opencl --cases 1200
)

soak_sanitizers() (
    cmake --preset sanitize
    cmake --build build-sanitize --target aclbench
    program=build-sanitize/aclbench
    hunt --backend cpu --cases 500
    # The scheduler needs little else, and a whole second build takes long.
    c++ -std=c++20 -O1 -g -fsanitize=thread -Isrc -o build-sanitize/scheduler_test tests/core/scheduler_test.cpp \
        src/device/host/scheduler.cpp src/tensor/window.cpp -lgtest -lgtest_main -lfmt
    build-sanitize/scheduler_test
)

(($# > 0)) || set -- cpu opencl intel oclgrind sanitizers
for part in "$@"; do
    "soak_$part"
done
