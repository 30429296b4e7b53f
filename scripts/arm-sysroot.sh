#!/usr/bin/env bash
# Unpacks Debian's arm64 builds of aclbench's libraries, and of the Arm Compute Library, into a folder.
# Usage: scripts/arm-sysroot.sh FOLDER
# Some of them conflict with the host's own, so apt gets a package database of its own and installs nothing.
set -euo pipefail

sysroot=$(realpath -m "${1:?usage: $0 FOLDER}")
packages=(libarm-compute-dev libbenchmark-dev libcli11-dev libfmt-dev libhwy-dev libyaml-cpp-dev nlohmann-json3-dev
    libutfcpp-dev libdlpack-dev ocl-icd-opencl-dev opencl-clhpp-headers libonnx-dev libprotobuf-dev)
if [ "$(cat "$sysroot/.packages" 2>/dev/null)" = "${packages[*]}" ]; then exit; fi

database=$(mktemp -d)
trap 'rm -rf "$database"' EXIT
mkdir -p "$database"/{lists,archives}/partial "$sysroot"
touch "$database/status"
chmod -R a+rX "$database"
options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1 -o "Dir::Cache=$database"
    -o "Dir::State::Lists=$database/lists" -o "Dir::State::Status=$database/status")
apt-get "${options[@]}" update
apt-get "${options[@]}" install --download-only --no-install-recommends "${packages[@]}"
# The cross compiler has its own headers for the C library, which may be of another version.
rm -f "$database"/archives/{libc6-dev,linux-libc-dev}_*.deb
for archive in "$database"/archives/*.deb; do
    dpkg -x "$archive" "$sysroot"
done
echo "${packages[*]}" >"$sysroot/.packages"
