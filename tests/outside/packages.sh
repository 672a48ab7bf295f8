#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The packages of make deb, from installation to purge, in fresh guests.
#
# full: it makes a Debian disk, and DKMS compiles under emulation
# timeout: 7200
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/outside/support/guests.sh
. "$TOP/tests/outside/support/guests.sh"
# shellcheck source=tests/outside/support/cluster.sh
. "$TOP/tests/outside/support/cluster.sh"

need_packages debhelper dh-dkms
check "make deb builds" make -s -C "$TOP" O="$O" deb
boot_master
give node0 /srv "$O"/deb/snucl{,-dkms,-dev}_*.deb
check "the three packages install" on node0 'apt-get -y --no-install-recommends install /srv/*.deb'
check_match "DKMS has built the module" '^snucl/.*: installed' "$(must on node0 'dkms status')"
check "pkg-config finds snucl" on node0 'pkg-config --exists snucl'
check_equal "the unit is enabled" enabled "$(on node0 'systemctl is-enabled snucld')"
check_equal "and systemd finds no fault in it" '' "$(must on node0 'systemd-analyze verify snucld.service 2>&1')"

clone_master
check_without_cluster
check_cluster

check "they purge" on node0 'apt-get -y purge snucl snucl-dkms snucl-dev'
check_equal "and leave only the key and the node list" \
	$'/etc/snucl\n/etc/snucl/cluster.key\n/etc/snucl/snucl.conf' \
	"$(on node0 'find /etc /usr /var/cache/snucl /var/lib/dkms -path "*snucl*" 2>/dev/null | sort')"
