#!/usr/bin/env bash
# Usage: scripts/maintenance/test-arm.sh [CASES]
#        scripts/maintenance/test-arm.sh -- ARGUMENT...
#
# Checks the NEON kernels and the adapter for the Arm Compute Library on an x86 machine with Debian.
# It cross-builds aclbench, and hunts every operator under qemu-user. Then it hunts the NEON kernels again on a
# processor without the AES extension. Emulated times mean nothing, so no time is judged.
#
#   CASES     The number of cases for each backend and operator (default: 500)
#   --        Build, and then run the arm64 program with these arguments instead of the hunts
set -euo pipefail
# shellcheck source=scripts/maintenance/help.sh
source "$(dirname "$0")/help.sh"
root=$(realpath "$(dirname "$0")/../..")
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"
install_missing qemu-user
folder=$("$root/scripts/build-arm64.sh")

# The emulated machine has only the C and C++ libraries. The workers are Arm programs too, and the kernel cannot start
# them by itself.
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu ACLBENCH_WORKER_LAUNCHER=qemu-aarch64
aclbench() { qemu-aarch64 "$folder/bin/aclbench" "$@"; }

if [ "${1:-}" = -- ]; then
    aclbench "${@:2}"
    exit
fi

cases=${1:-500}
out=$(mktemp -d "$root/build-arm64/hunts.XXXX")
failed=()
hunt() {
    aclbench hunt --impl all --cases "$cases" --out "$out/$1" --known-failures "$root/configs/known-failures.yaml" \
        "${@:2}" || failed+=("$1")
}
hunt cpu --backend cpu
hunt acl --backend acl

# A Raspberry Pi 4 has no cryptographic extension, and every core that qemu emulates has it. So the extension is hidden
# from the program, whose code must hold none of those instructions.
if aarch64-linux-gnu-objdump --disassemble "$folder/bin/aclbench" "$folder"/lib/aclbench/*.so |
    grep -E $'\t(aes|sha1|sha256|pmull)[a-z0-9]*\t'; then
    failed+=(instructions)
fi
aarch64-linux-gnu-gcc -shared -fPIC -o "$out/without-aes.so" "$root/tests/fixtures/without_aes.c"
# The kernels run in the workers. Only those load the library, since the x86 programs that start them cannot.
export ACLBENCH_WORKER_LAUNCHER="qemu-aarch64 -cpu cortex-a72 -E LD_PRELOAD=$out/without-aes.so"
hunt without-aes --backend cpu --seed 1
# A timed run also measures the processor's limits. Highway must not warn of the missing extension there either.
if ! aclbench run --backend cpu --case '{op: softmax, shape: [4]}' --max-time 1ms --out "$out/timed" >"$out/log" 2>&1 ||
    grep 'CPU supports' "$out/log"; then
    failed+=(timed)
fi

if [ ${#failed[@]} -gt 0 ]; then
    printf 'failed: %s\n' "${failed[@]}" >&2
    echo "The results are in $out" >&2
    exit 1
fi
