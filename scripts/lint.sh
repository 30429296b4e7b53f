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

# clang-tidy spends its time in library headers, so it reads each folder as one file, and each kernel for one
# instruction set.
cmake -S . -B build-lint -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_C_COMPILER=clang -DACLBENCH_TESTS=ON \
    -DACLBENCH_UNITY=ON -DCMAKE_CXX_FLAGS=-DHWY_COMPILE_ONLY_STATIC >/dev/null
sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' build-lint/compile_commands.json | sort -u | grep -E "${1:-.}" |
    while read -r unit; do
        # Embedded files exist only after a build, and hold no code.
        if [ -e "$unit" ]; then printf '%s\0' "$unit"; fi
    done |
    xargs -0r -n 1 -P "$(nproc)" clang-tidy -p build-lint --quiet --config-file=.clang-tidy \
        --header-filter="^$PWD/(src|ops|tests)/" 2>&1 | { grep -v 'warnings\? generated' || true; }
