#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Group snucl is all that a user needs, and without it there are no devices.
#
# lab: -k 6.12 -t rdma
# lab-full: -k 6.1 -t rdma
# timeout: 900
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/sysfs.sh
. "$TOP/tests/support/sysfs.sh"

readonly MIB=256 MEMLOCK=$((8 << 20))

devices_seen_by() {
	must lab-as "$1" clinfo -l | grep -c 'Device #'
}

device=/dev/snucl/by-node/node1/cpu0
check_equal "udev gives the device to group snucl" 'root snucl 660' "$(stat -Lc '%U %G %a' "$device")"
check_equal "a member sees every device" "$LAB_NODES" "$(devices_seen_by member)"
check_equal "an outsider sees none" 0 "$(devices_seen_by outsider)"
check_fails "an outsider cannot open one" 'Permission denied' lab-as outsider head -c 0 "$device"
check_fails "an outsider cannot run a job" 'clGet(Platform|Device)IDs' \
	lab-as outsider "$O/tests/support/programs/mover" 1

start_counting node1
check "a member moves $MIB MiB with 8 MiB of lockable memory" env SNUCL_DEVICES=node1 \
	prlimit --memlock="$MEMLOCK" lab-as member "$O/tests/support/programs/mover" "$MIB"
check_payload node1 $((MIB << 20))
check "nothing stays pinned" eventually cluster_is_idle
