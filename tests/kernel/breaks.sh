#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: breaks.sh [FIRST_SEED [BLOCKS]]
#
# The module's connections are reset or fall silent, and an adapter goes, under jobs that check their results.
# Each block has five random breaks, and can be run again by its seed.
#
# lab-full: -k 6.12 -t rdma
# lab-full: -k 6.1 -t tcp
# lab-full: --debug -m 1536 -t rdma
# lab-full: --debug -m 1536 -t tcp
# alone: it changes the timeout and the firewall
# timeout: 3600
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/sysfs.sh
. "$TOP/tests/support/sysfs.sh"

# Emulated guests on a busy machine miss the heartbeats of a shorter one.
readonly TIMEOUT=20 AS_USER=(lab-as member)
export SNUCL_COMPILER_TIMEOUT_MS=600000
[[ $LAB_KERNEL != debug ]] || export MARATHON_DIVISOR=8
# shellcheck source=tests/support/faults.sh
. "$TOP/tests/support/faults.sh"
# shellcheck source=tests/support/breaks.sh
. "$TOP/tests/support/breaks.sh"

# shellcheck disable=SC2016
for node in node0 node1; do
	lab-on $node sh -c 'sed -i "s/^timeout.*/timeout = $0/" /etc/snucl/snucl.conf &&
		lab-daemon stop && lab-daemon start' $TIMEOUT
done
eventually is_whole && prepare_firewall || exit

begin_marathons
check "the jobs start" go_on 1
each_kind_of_break
for ((seed = ${1-1}; seed < ${1-1} + ${2-1}; seed++)); do
	check "seed $seed: and after five random ones" random_breaks "$seed" 5
	((check_failures == 0)) || break
done
if [[ $LAB_TRANSPORT == rdma ]]; then
	start_counting node1
	must lab-on node1 rdma link delete rxe0
	check "jobs go on without their adapter" go_on 12
	check "over TCP" test "$(growth node1 tcp_bytes)" -gt 0
fi
end_marathons "after the breaks"
check "the module holds nothing" eventually cluster_is_idle
if [[ $LAB_KERNEL == debug ]]; then
	for node in node0 node1; do
		must lab-on $node mount -t debugfs debugfs /sys/kernel/debug
		check "kmemleak finds no leak on $node" lab-on $node "$TOP/tests/kernel/support/stress-node" has_no_leak
	done
fi
