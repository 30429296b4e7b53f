#!/usr/bin/env bash
# Installs what is missing, builds aclbench, and runs it. Usage: scripts/run.sh [ARGUMENTS of aclbench]
# With no arguments it runs configs/smoke.yaml. Arguments that start with a sweep file or an option go to `run`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"
# shellcheck source=scripts/build.sh
source "$root/scripts/build.sh"
install_build_packages
build_aclbench "$root"

if (($# == 0)); then
    set -- run "$root/configs/smoke.yaml"
elif [[ -f $1 || $1 == *.y*ml || $1 == --* && $1 != --help && $1 != --version ]]; then
    set -- run "$@"
fi
exec "$root/build/aclbench" "$@"
