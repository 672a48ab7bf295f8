#!/bin/bash
# SPDX-License-Identifier: MIT
#
# An application that is killed leaves nothing behind on any node.
#
# lab: -k 6.12 -t rdma
# lab-full: -k 6.1 -t tcp
# lab-full: -k 6.12 -t tcp
# lab-full: -k 6.1 -t rdma
# lab-full: -k 6.12 -t rdma -c 2
# timeout: 900
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/sysfs.sh
. "$TOP/tests/support/sysfs.sh"

victim=$O/tests/support/programs/victim

# First, that what is counted does show while a job holds it.
lab-as member "$victim" hold >"$SCRATCH/hold" 2>&1 &
job=$!
check "a job reaches its endless kernel" eventually grep holding "$SCRATCH/hold"
held=$(holdings)
check_match "it holds channels" '^node1 channels [1-9]' "$held"
check "it holds regions" eventually lab-on node1 grep -v '^0$' /sys/class/snucl/regions
check_match "it has a worker" '^node1 workers 1' "$held"
check_equal "the worker runs as the caller" member "$(lab-on node1 ps -C snucl-worker -o user=)"
kill -KILL "$job"
wait "$job" 2>/dev/null
check "killed, it leaves nothing" eventually cluster_is_idle

lab-as member "$victim" hold >"$SCRATCH/stuck" 2>&1 &
job=$!
check "another job reaches its kernel" eventually grep holding "$SCRATCH/stuck"
check "its worker is stopped" lab-on node1 pkill -STOP -x snucl-worker
kill -KILL "$job"
wait "$job" 2>/dev/null
check "even a stopped worker goes with its application" eventually cluster_is_idle

# One seed for each of the victim's steps, and other seeds in each configuration.
first=$(cksum <<<"$LAB_KERNEL $LAB_TRANSPORT $(nproc)")
first=$((${first% *} % 1000 * 7))
for ((seed = first; seed < first + 7; seed++)); do
	point=$(lab-as member "$victim" "$seed" 2>&1)
	check_equal "seed $seed kills it $point" 137 $?
	check "seed $seed leaves nothing" eventually cluster_is_idle
done
check "the cluster still works" env SNUCL_DEVICES=node1 lab-as member "$O/tests/support/programs/mover" 1

for node in node1 node0; do
	check "snucld stops on $node" lab-on "$node" lab-daemon stop
	check "rmmod succeeds on $node" eventually lab-on "$node" rmmod snucl
done
