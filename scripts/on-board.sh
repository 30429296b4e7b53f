#!/usr/bin/env bash
# Runs aclbench on another machine over ssh, and brings the results back. See --help.
set -euo pipefail
scripts=$(dirname "$(realpath "$0")")

# shellcheck source=scripts/packages.sh
source "$scripts/packages.sh"
if ! command -v ssh >/dev/null || ! command -v python3 >/dev/null; then install_missing openssh-client python3; fi
exec python3 -B "$scripts/board/on_board.py" "$@"
