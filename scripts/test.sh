#!/usr/bin/env bash
# Installs what is missing, builds everything with warnings as errors, and runs the tests.
# Usage: scripts/test.sh [ARGUMENTS of pytest]
set -euo pipefail
cd "$(dirname "$0")/.."

# shellcheck source=scripts/packages.sh
source scripts/packages.sh
# shellcheck source=scripts/build.sh
source scripts/build.sh
install_test_packages
build_aclbench "$PWD" -DACLBENCH_TESTS=ON -DACLBENCH_WERROR=ON

ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error
# The distribution's Python, which is the one that has the packages installed above.
/usr/bin/python3 -m pytest --numprocesses "$(nproc)" --quiet "$@"
