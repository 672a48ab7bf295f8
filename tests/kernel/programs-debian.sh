#!/bin/bash
# SPDX-License-Identifier: MIT
#
# clinfo and PyOpenCL on another node's device, through the module.
#
# lab-full: -k 6.12 -t rdma
# lab-full: -k 6.1 -t tcp
# lab-full: -k 6.12 -t tcp
# lab-full: -k 6.1 -t rdma
# timeout: 900
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/debian-programs.sh
. "$TOP/tests/support/debian-programs.sh"
# shellcheck source=tests/support/sysfs.sh
. "$TOP/tests/support/sysfs.sh"

check_clinfo node1 "$LAB_NODES"
start_counting node1
check_pyopencl node1
check_payload node1 "$ARRAY_BYTES"
