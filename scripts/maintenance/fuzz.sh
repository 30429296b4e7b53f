#!/usr/bin/env bash
# Usage: scripts/maintenance/fuzz.sh [SECONDS [TARGET]...]
#
# Fuzzes aclbench's parsers with libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer.
# Run scripts/test.sh first, because the first inputs are made with the program that it builds.
#
#   SECONDS   How long each target is fuzzed (default: 600)
#   TARGET    sweep, manifest, settings, onnx, data, results or logs (default: all)
#
# tests/fuzz/parsers.cpp lists the parsers of each target. The inputs and the findings stay in build-sanitize/fuzz.
# To repeat a finding, run `build-sanitize/fuzz_parsers FILE`.
set -euo pipefail
# shellcheck source=scripts/maintenance/help.sh
source "$(dirname "$0")/help.sh"
cd "$(dirname "$0")/../.."
source scripts/packages.sh
install_missing "${build_packages[@]}" "${test_packages[@]}" clang libclang-rt-dev

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(sweep manifest settings onnx data results logs)

cmake --preset sanitize >/dev/null
cmake --build build-sanitize --target fuzz_parsers
/usr/bin/python3 tests/fuzz/seeds.py build/aclbench build-sanitize/fuzz/corpus

export ACLBENCH_PYTHON=/usr/bin/python3
status=0
for target in "${targets[@]}"; do
    folder=build-sanitize/fuzz/$target
    mkdir -p "$folder"
    if (cd "$folder" && ACLBENCH_FUZZ=$target ../../fuzz_parsers "../corpus/$target" -dict="../corpus/$target.dict" \
        -close_fd_mask=3 -max_total_time="$seconds" -timeout=60 -max_len=16384 >log 2>&1); then
        echo "$target: $(tail -n 1 "$folder/log")"
    else
        echo "$target: found something; see $folder/log"
        status=1
    fi
done
exit $status
