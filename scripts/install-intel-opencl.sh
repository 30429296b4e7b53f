#!/usr/bin/env bash
# Installs Intel's OpenCL runtime for x86 CPUs from conda-forge, and prints the environment that selects it.
# The tests of half precision and of images over buffers need it, and find it on their own.
# ACLBENCH_INTEL_PREFIX chooses the folder.
set -euo pipefail

prefix=${ACLBENCH_INTEL_PREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/aclbench/intel-opencl}

if [ ! -e "$prefix/etc/OpenCL/vendors/intel-ocl-cpu.icd" ]; then
    if [ "$(uname -m)" != x86_64 ]; then
        echo "Intel's OpenCL runtime needs an x86-64 processor." >&2
        exit 3
    fi
    if ! command -v micromamba >/dev/null; then
        echo "Installing Intel's OpenCL runtime needs micromamba: https://mamba.readthedocs.io" >&2
        exit 3
    fi
    echo "Installing conda-forge's intel-opencl-rt in $prefix" >&2
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge intel-opencl-rt >&2
fi
printf 'export OCL_ICD_VENDORS=%q LD_LIBRARY_PATH=%q\n' "$prefix/etc/OpenCL/vendors" "$prefix/lib"
