#!/usr/bin/env bash
# Installs a Python with PyTorch for CPUs and Triton, and prints the setting that makes aclbench use it.
# The tests of PyTorch and Triton need it, and find it on their own. ACLBENCH_TORCH_PREFIX chooses the folder.
set -euo pipefail

prefix=${ACLBENCH_TORCH_PREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/aclbench/pytorch}
conda_packages=(python=3.11 pytorch-cpu=2.13 numpy)
pip_packages=(triton==3.9.0 ml_dtypes pytest scikit-build-core)

if ! grep -qsxF "${conda_packages[*]} ${pip_packages[*]}" "$prefix/installed.txt"; then
    if ! command -v micromamba >/dev/null; then
        echo "Installing PyTorch needs micromamba: https://mamba.readthedocs.io" >&2
        exit 3
    fi
    # PyPI's PyTorch brings several gigabytes of CUDA libraries.
    echo "Installing conda-forge's pytorch-cpu in $prefix" >&2
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${conda_packages[@]}" >&2
    "$prefix/bin/python" -m pip install --quiet --no-compile --root-user-action ignore "${pip_packages[@]}" >&2
    echo "${conda_packages[*]} ${pip_packages[*]}" >"$prefix/installed.txt"
fi

printf 'export ACLBENCH_PYTHON=%q\n' "$prefix/bin/python"
