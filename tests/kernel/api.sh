#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The API tests through the module. The first device is the application's own node's.
#
# lab: -n 3 -k 6.12 -t rdma
# lab-full: -n 3 -k 6.1 -t rdma
# lab-full: -n 3 -k 6.1 -t tcp
# timeout: 900
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/sysfs.sh
. "$TOP/tests/support/sysfs.sh"

check "random programs match the reference" "$O/tests/api/model" 8
start_counting node0
check "calls cost what they do over sockets" env SNUCL_DEVICES=node1,node2,node0 "$O/tests/api/counts"
check_match "the own node's payload goes through shared memory" '^# 1 of the devices' "$(<"$SCRATCH/check.out")"
check "and is counted" test "$(growth node0 bytes_from_device)" -gt $((10 << 20))
check "events work" "$O/tests/api/events"
check "lost work is never success" "$O/tests/api/loss"
check "not for clFinish either" "$O/tests/api/finish"
check "memory that the program protects works" "$O/tests/api/protection"
check "a map fetches only what changed" "$O/tests/api/maps"
check "transfers with all devices at once arrive whole" "$O/tests/api/transfers" 5
