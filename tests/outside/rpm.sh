#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The packages of make rpm build, hold what make install gives, and work when unpacked.
# Debian's rpm builds them, so their dependencies' names and their scripts are not tried.
#
# full: it compiles everything again
# timeout: 3600
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=scripts/lib/common.sh
. "$TOP/scripts/lib/common.sh"
# shellcheck source=scripts/lib/packages.sh
. "$TOP/scripts/lib/packages.sh"

files_in() {
	(cd "$1" && find . ! -type d ! -path '*/.build-id/*' | sed 's/\.gz$//; s|/lib/pkgconfig/|/share/pkgconfig/|' | sort)
}

need_packages rpm cpio
check "make rpm builds" make -s -C "$TOP" O="$O" rpm \
	RPMFLAGS="--nodeps --dbpath $SCRATCH/db --define 'llvm_config llvm-config-15'"
packages=("$O"/rpm/RPMS/*/*.rpm)
check_equal "three packages" 'snucl snucl-devel snucl-dkms' \
	"$(must rpm --dbpath "$SCRATCH/db" -qp --qf '%{NAME}\n' "${packages[@]}" | LC_ALL=C sort | xargs)"

mkdir "$SCRATCH/root"
for package in "${packages[@]}"; do
	must rpm2cpio "$package" | must cpio --quiet -id -D "$SCRATCH/root"
done
must make -s -C "$TOP" -o all O="$O" install PREFIX=/usr DESTDIR="$SCRATCH/staged"
check_equal "they hold all that make install gives" "$(files_in "$SCRATCH/staged")" "$(files_in "$SCRATCH/root")"
check "their programs run a job" "$SCRATCH/root/usr/bin/snuclrun" -n 2 "$O/tests/support/programs/mover" 1
check_equal "and need no glibc newer than RHEL 9's" GLIBC_2.34 \
	"$(must rpm --dbpath "$SCRATCH/db" -qp --requires "${packages[@]}" | grep -oE 'GLIBC_2[0-9.]+' | sort -V | tail -n 1)"
