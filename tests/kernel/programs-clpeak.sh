#!/bin/bash
# SPDX-License-Identifier: MIT
#
# clpeak on another node's device. It waits for 20,000 launches, one by one.
#
# lab-full: -k 6.12 -t rdma
# lab-full: -k 6.1 -t tcp
# lab-full: -k 6.12 -t tcp
# lab-full: -k 6.1 -t rdma
# timeout: 2400
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/debian-programs.sh
. "$TOP/tests/support/debian-programs.sh"
# shellcheck source=tests/support/sysfs.sh
. "$TOP/tests/support/sysfs.sh"

start_counting node1
check_clpeak node1
check "its launches went to node1" test "$(growth node1 commands)" -ge 20000
check "they went by $LAB_TRANSPORT" test "$(growth node1 "${LAB_TRANSPORT}_bytes")" -ge 20000
