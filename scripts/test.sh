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

# These are the outside answers for the block types, the f8 types and models, which Debian lacks. They use its NumPy.
pip_packages=(gguf==0.17.1 ml_dtypes==0.5.1 onnx==1.21.0 onnxruntime==1.32.0)
pip_folder=build/python-packages
if ! grep -qsxF "${pip_packages[*]}" "$pip_folder/installed.txt"; then
    install_missing python3-pip
    rm -rf "$pip_folder"
    if /usr/bin/python3 -m pip install --quiet --no-deps --target "$pip_folder" "${pip_packages[@]}" >&2; then
        echo "${pip_packages[*]}" >"$pip_folder/installed.txt"
    else
        echo "pip could not install ${pip_packages[*]}, so the tests that need them are skipped." >&2
    fi
fi

ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error
# The distribution's Python, which is the one that has the packages installed above.
/usr/bin/python3 -m pytest --numprocesses "$(nproc)" --quiet "$@"
