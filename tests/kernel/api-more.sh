#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The slower API tests through the module. Other nodes cannot see the headers
# that a test writes here.
#
# lab-full: -n 3 -k 6.12 -t rdma
# timeout: 3600
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

export SNUCL_DEVICES=node1,node2,node0
check "programs work" "$O/tests/api/programs"
check "host memory can be shared" "$O/tests/api/sharing"
check "collectives work" "$O/tests/api/collectives" 'all_match*'
check "SPIR-V and snuclc's program files run" "$O/tests/api/il"
check "only the bytes in use move" "$O/tests/api/placement"
check "a cancelled command changes no byte" "$O/tests/api/cancel"
check "commands hold their memory objects" "$O/tests/api/lifetimes"
check "tables count as unwritten" "$O/tests/api/tables"
check "the application's copy is limited" "$O/tests/api/cache"
check "many commands take memory in line with their count" "$O/tests/api/growth" 4
check "callbacks keep to their thread and process" "$O/tests/api/callbacks"
check "a waiter need not return" "$O/tests/api/interruptions"
check "the process's limits and streams are respected" "$O/tests/api/limits"
check "what is stuck holds back nothing else" "$O/tests/api/stalls"
