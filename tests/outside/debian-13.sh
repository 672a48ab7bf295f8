#!/bin/bash
# SPDX-License-Identifier: MIT
#
# In a Debian 13 system: the packages build with its LLVM, install, and run a job on its PoCL.
#
# full: it downloads a system, and compiles everything again
# timeout: 3600
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=scripts/lib/common.sh
. "$TOP/scripts/lib/common.sh"
# shellcheck source=scripts/lib/packages.sh
. "$TOP/scripts/lib/packages.sh"
# shellcheck source=tests/support/image.sh
. "$TOP/tests/support/image.sh"

readonly ROOT=$CACHE/debian-13-build
readonly PACKAGES=(build-essential debhelper dh-dkms libgnutls28-dev libhwloc-dev libjson-c-dev clang-19
	llvm-19-dev ocl-icd-opencl-dev pocl-opencl-icd systemd-standalone-sysusers)

# inside LINE
inside() {
	# shellcheck disable=SC2016
	as_root unshare --pid --fork --mount-proc="$ROOT/proc" sh -c 'mount --rbind /sys "$0/sys" &&
		exec env -i PATH=/usr/sbin:/usr/bin HOME=/root chroot "$0" sh -ec "cd /srv/snucl; $1"' "$ROOT" "$1"
}

need_packages mmdebstrap
need_folder "$ROOT" bootstrap "$ROOT.partial" trixie "${PACKAGES[*]}" || exit
as_root rm -rf "$ROOT/srv/snucl"
as_root mkdir "$ROOT/srv/snucl"
git -C "$TOP" ls-files --cached --others --exclude-standard | tar -C "$TOP" -cT - | as_root tar -C "$ROOT/srv/snucl" -x
as_root cp "$O/tests/cluster/support/launcher" "$ROOT/srv/snucl"

check "make deb builds" inside 'make -s deb'
check_match "against LLVM 19" 'libllvm19.*clang-19' "$(must inside 'dpkg-deb -f build/deb/snucl_*.deb Depends')"
check "the package installs" inside 'dpkg -i build/deb/snucl_*.deb'
check_match "and splits a launch by its analysis" '^snucl: stir +2 +2 ' \
	"$(must inside 'SNUCL_SPLIT=always snuclrun -n 2 --as-one --stats ./launcher stir:2:8' 2>&1)"
check "it purges" inside 'dpkg -P snucl'
