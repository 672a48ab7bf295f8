#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Seeded random ioctls. SNUCL_FUZZ_SEED and SNUCL_FUZZ_STEPS make the run another.
#
# lab: -k 6.12 -t rdma
# lab-full: -k 6.1 -t rdma -c 2
# timeout: 900
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

lab-daemon stop || exit
run_cmocka "$O/tests/fuzz/support/ioctls" "${SNUCL_FUZZ_SEED:-1}" "${SNUCL_FUZZ_STEPS:-3900}"
check "the module unloads" eventually rmmod snucl
