#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The slower API tests through the module. Other nodes cannot see the headers
# that a test writes here.
#
# lab-full: -n 3 -k 6.12 -t rdma
# timeout: 1800
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

export SNUCL_DEVICES=node1,node2,node0
check "programs work" "$O/tests/api/programs"
check "host memory can be shared" "$O/tests/api/sharing"
check "collectives work" "$O/tests/api/collectives" 'all_match*'
check "SPIR-V and snuclc's program files run" "$O/tests/api/il"
