#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer.
# Usage: scripts/maintenance/fuzz.sh [SECONDS_EACH [sweep|expression|npy|descriptors|results]...]
# Corpora and findings stay in build-fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/packages.sh
install_missing "${build_packages[@]}" "${test_packages[@]}" clang libclang-rt-dev

seconds=${1:-180}
parsers=("${@:2}")
((${#parsers[@]} > 0)) || parsers=(sweep expression npy descriptors results)

# The kernels are linked but never run, so one instruction set is enough.
cmake -S . -B build-fuzz -G Ninja -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_C_COMPILER=clang -DACLBENCH_TESTS=ON \
    -DCMAKE_BUILD_TYPE=None -DACLBENCH_SANITIZE=fuzzer-no-link,address,undefined \
    -DCMAKE_CXX_FLAGS="-D_GLIBCXX_ASSERTIONS -DHWY_COMPILE_ONLY_STATIC" >/dev/null
cmake --build build-fuzz --target fuzz_parsers
/usr/bin/python3 tests/fuzz/seeds.py build-fuzz/corpus

status=0
for parser in "${parsers[@]}"; do
    mkdir -p "build-fuzz/corpus/$parser" "build-fuzz/$parser"
    if (cd "build-fuzz/$parser" && ACLBENCH_FUZZ=$parser ../fuzz_parsers "../corpus/$parser" -close_fd_mask=3 \
        -max_total_time="$seconds" -timeout=60 -rss_limit_mb=2048 -max_len=8192 >log 2>&1); then
        echo "$parser: $(tail -n 1 "build-fuzz/$parser/log")"
    else
        echo "$parser: found something; see build-fuzz/$parser/log"
        status=1
    fi
done
exit $status
