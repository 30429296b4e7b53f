#!/usr/bin/env bash
# Usage: scripts/maintenance/test-avx512.sh [CASES]
#        scripts/maintenance/test-avx512.sh -- ARGUMENT...
#
# Checks the AVX-512 kernels on an x86 machine with Debian whose processor lacks that extension. qemu cannot emulate it,
# so this boots Linux in Bochs, and hunts every operator there. The emulated Ice Lake has VNNI, but no bf16 products.
#
#   CASES     The number of cases for each operator (default: 50)
#   --        Run the emulated aclbench with these arguments instead of the hunts. It sees none of your files
set -euo pipefail
# shellcheck source=scripts/maintenance/help.sh
source "$(dirname "$0")/help.sh"
root=$(realpath "$(dirname "$0")/../..")
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"
# shellcheck source=scripts/build.sh
source "$root/scripts/build.sh"
install_build_packages
install_missing bochs bochs-term bochsbios vgabios busybox-static isolinux syslinux-common xorriso cpio
build_aclbench "$root"

arguments=(hunt --backend cpu --impl all --cases "${1:-50}")
if [ "${1:-}" = -- ]; then
    arguments=("${@:2}")
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p guest/{bin,dev,proc,sys,tmp} disc/isolinux

# The kernel is only unpacked, since installing it would change how this machine boots.
apt-get download -qq "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ { print $2 }')"
dpkg-deb --extract linux-image-*.deb kernel
cp kernel/boot/vmlinuz-* disc/vmlinuz

cmake --install "$root/build" --prefix guest --strip >/dev/null
ldd guest/bin/aclbench | grep -o '/[^ ]*' | xargs cp --parents --target-directory=guest
cp /bin/busybox guest/bin/
cat >guest/init <<END
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc && mount -t sysfs sysfs /sys && mount -t devtmpfs dev /dev && cd /tmp || poweroff -f
{
    grep -q avx512_vnni /proc/cpuinfo || { echo 'The emulated processor lacks AVX-512.'; exit; }
    aclbench ${arguments[*]@Q}
    echo "exit status \$?"
    find . -name found.yaml -exec cat {} +
} 2>&1 | cat
stty sane # This waits until the serial line has sent everything.
poweroff -f
END
chmod +x guest/init
(cd guest && find . | cpio --create --format=newc --quiet) >disc/initrd

cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc/isolinux/
# Debian 12's kernel does not boot with AVX-512 unless these features of the emulator are hidden from it.
hidden=xsavec,xsaves,pku,fsrm
# A panic ends in a triple fault, which stops the emulator.
echo "default /vmlinuz initrd=/initrd console=ttyS0,115200 loglevel=1 panic=-1 reboot=t clearcpuid=$hidden" \
    >disc/isolinux/isolinux.cfg
xorriso -as mkisofs -quiet -o disc.iso -b isolinux/isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table disc

cat >bochsrc <<END
cpu: model=corei7_icelake_u, ips=1000000000, reset_on_triple_fault=0
memory: guest=2048, host=2048
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=console.txt
display_library: term
sound: driver=dummy
panic: action=fatal
END
touch console.txt
# Debian's Bochs starts in its debugger, and reports the guest's power-off as a failure.
echo continue >debugger.txt
TERM=vt100 bochs -q -f bochsrc -rc debugger.txt </dev/null >bochs.log 2>&1 &
emulator=$!
# It ignores gentler signals.
trap 'kill -KILL "$emulator" 2>/dev/null || true; rm -rf "$work"' EXIT
tail --follow --lines=+1 --pid="$emulator" console.txt
grep -q '^exit status' console.txt || tail bochs.log >&2
grep -q '^exit status 0' console.txt
