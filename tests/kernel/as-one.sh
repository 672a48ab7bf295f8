#!/bin/bash
# SPDX-License-Identifier: MIT
#
# A joined device through the module: its members start side by side, and all of them work.
#
# lab: -n 3 -k 6.12 -t rdma
# timeout: 900
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/sysfs.sh
. "$TOP/tests/support/sysfs.sh"
# shellcheck source=tests/api/support/joined.sh
. "$TOP/tests/api/support/joined.sh"

export SNUCL_AS_ONE=1

check_match "the three nodes are one device" '^members:( node[0-2]/cpu0){3}$' "$(must "$JOINED/describe" all)"
start_counting node2
# The time limit of the analysis is not made for emulation.
check "a launch is right" env SNUCL_STATS=1 SNUCL_COMPILER_TIMEOUT_MS=600000 "$JOINED/routes" 'source*'
check_split built 2 1
check "the last node had commands" test "$(growth node2 commands)" -gt 0
check "and nothing is left" eventually cluster_is_idle
