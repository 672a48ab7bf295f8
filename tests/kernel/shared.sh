#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Shared memory through the module, which fetches its pages when they are touched.
#
# lab: -n 3 -k 6.12 -t rdma
# lab-full: -n 3 -k 6.1 -t tcp
# timeout: 900
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/sysfs.sh
. "$TOP/tests/support/sysfs.sh"

# The time limit of the analysis is not made for emulation.
export SNUCL_COMPILER_TIMEOUT_MS=600000

check "all calls work" "$O/tests/api/shared"
check "system calls, fork and lost bytes do" "$O/tests/api/shared-pages"
check "several writers of a page match the model" "$O/tests/api/shared-model" 2
device=$(dirname "$(grep -lx node1 /sys/class/snucl/snucl[0-9]*/node)")
check "one word of 256 MiB moves little" \
	env SNUCL_DEVICES=node1 "$O/tests/api/support/paging" "$device/${LAB_TRANSPORT}_bytes"
grep '^# a ' "$SCRATCH/check.out"
check "no page is left" eventually grep -qx 0 /sys/class/snucl/pages_mapped
