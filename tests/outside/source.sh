#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Documentation/install.md's steps from a git clone, in fresh guests. Only the
# compiling of user space is done outside them.
#
# full: it makes a Debian disk, and DKMS compiles under emulation
# timeout: 7200
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/outside/support/guests.sh
. "$TOP/tests/outside/support/guests.sh"
# shellcheck source=tests/outside/support/cluster.sh
. "$TOP/tests/outside/support/cluster.sh"

git clone -q "$TOP" "$SCRATCH/snucl"
mkdir "$SCRATCH/snucl/build"
cp -a "$O/bin" "$O/lib" "$SCRATCH/snucl/build"
boot_master
give node0 /srv "$SCRATCH/snucl"
check "make install" on node0 'make -s -C /srv/snucl -o all install'
check "systemd takes its files" on node0 'ldconfig && systemd-sysusers && systemctl enable snucld'
check "DKMS builds the module" on node0 'dkms install /usr/local/src/snucl-*'
on node0 'mv /srv/snucl /srv/away'

clone_master
check_without_cluster
check_cluster

# shellcheck disable=SC2016
check "DKMS removes it" on node0 'dkms remove "snucl/$(pkg-config --modversion snucl)" --all'
check "make uninstall" on node0 'make -s -C /srv/away uninstall'
check_equal "leaves no file" '' "$(must on node0 'find /usr/local /etc/OpenCL -path "*snucl*"')"
