#!/usr/bin/env bash
# Checks formatting and runs the linters. Usage: scripts/lint.sh [REGEX]
# REGEX limits clang-tidy to the translation units whose path matches, such as 'src/sweep'.
set -euo pipefail
cd "$(dirname "$0")/.."

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

files '*.cpp' '*.h' '*.c' | xargs -0r clang-format --dry-run --Werror
files '*.sh' '.ci/run' | xargs -0r shellcheck --external-sources
files '*.py' | xargs -0r /usr/bin/python3 -m flake8
files '*.py' ':!tests' | xargs -0r /usr/bin/python3 -m mypy --cache-dir=/dev/null

# clang-tidy spends its time in library headers. So it reads each folder as one file and each kernel for one instruction
# set, and its version is the first that leaves system headers unchecked.
cmake -S . -B build-lint -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_C_COMPILER=clang-22 -DACLBENCH_TESTS=ON \
    -DCMAKE_CXX_FLAGS=-DHWY_COMPILE_ONLY_STATIC >/dev/null
cmake --build build-lint --target aclbench_precompiled aclbench_precompiled_light >/dev/null
sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' build-lint/compile_commands.json | sort -u | grep -E "${1:-.}" |
    grep -Ev '/(embedded_[a-z_]*\.cpp|cmake_pch\.hxx\.cxx|precompiled\.cpp)$' | # These are generated, and hold no code.
    xargs -d '\n' -r -n 1 -P "$(nproc)" clang-tidy-22 -p build-lint --quiet --config-file=.clang-tidy \
        --header-filter="^$PWD/(src|ops|tests)/" 2>&1 | { grep -v 'warnings\? generated' || true; }
