#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer. Run it after scripts/test.sh.
# Usage: scripts/maintenance/fuzz.sh [SECONDS_EACH [sweep|manifest|settings|onnx|data|results|logs]...]
# tests/fuzz/parsers.cpp lists each target's parsers. Corpora and findings stay in build-sanitize/fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/packages.sh
install_missing "${build_packages[@]}" "${test_packages[@]}" clang libclang-rt-dev

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(sweep manifest settings onnx data results logs)

cmake --preset sanitize >/dev/null
cmake --build build-sanitize --target fuzz_parsers
# That folder has the version of ONNX that comes with its node tests.
PYTHONPATH=build/python-packages /usr/bin/python3 tests/fuzz/seeds.py build/aclbench build-sanitize/fuzz/corpus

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
