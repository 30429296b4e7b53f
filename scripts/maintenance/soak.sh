#!/usr/bin/env bash
# Usage: scripts/maintenance/soak.sh [PART]...
#
# Runs the hunts of the built-in kernels that take too long for the tests. Run scripts/test.sh first.
#
#   PART      cpu, opencl, intel, oclgrind or sanitizers (default: all)
#
# Environment variables:
#   ACLBENCH  The program to run (default: build/aclbench)
#   JOBS      How many cases are checked in parallel (default: one for each core)
#   SEED      Another seed gives other cases (default: 0)
set -euo pipefail
# shellcheck source=scripts/maintenance/help.sh
source "$(dirname "$0")/help.sh"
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
