# shellcheck shell=bash
# The Debian and Ubuntu packages that the other scripts install. docs/guides/install.md lists them too.

build_packages=(
    g++ cmake ninja-build
    libcli11-dev libyaml-cpp-dev libfmt-dev libbenchmark-dev libhwy-dev nlohmann-json3-dev libutfcpp-dev libdlpack-dev
    opencl-clhpp-headers ocl-icd-opencl-dev pocl-opencl-icd
    libonnx-dev libprotobuf-dev
)

test_packages=(
    libgtest-dev libgmock-dev librapidcheck-dev python3-pytest python3-pytest-xdist python3-numpy python3-yaml
    python3-onnx git dpkg-dev file
    cmark-gfm time
    libdnnl-dev libxnnpack-dev libpthreadpool-dev libcpuinfo-dev libclblast-dev
)
# Debian 13 has no Oclgrind, and Ubuntu has Chromium only as a snap. The tests that need these are skipped there.
optional_test_packages=(oclgrind chromium-headless-shell)

lint_packages=(clang-22 clang-tidy-22 clang-format shellcheck flake8 mypy)

# For the CMake preset `dev`.
dev_packages=(ccache mold)

# Installs those of the given packages that are missing, with sudo only if it is needed. Messages go to standard
# error, which keeps standard output for aclbench's tables.
install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so nothing is installed. The build needs the equivalents of: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]} > 0)) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() { install_missing "${build_packages[@]}"; }

install_test_packages() {
    install_missing "${build_packages[@]}" "${test_packages[@]}"
    local package
    for package in "${optional_test_packages[@]}"; do
        if [[ $(LC_ALL=C apt-cache policy "$package" 2>/dev/null) == *"Candidate: "[0-9]* ]]; then
            install_missing "$package"
        else
            echo "This system offers no package $package, so the tests that need it may be skipped." >&2
        fi
    done
}

install_lint_packages() { install_test_packages; install_missing "${lint_packages[@]}"; }
install_dev_packages() { install_test_packages; install_missing "${dev_packages[@]}"; }
