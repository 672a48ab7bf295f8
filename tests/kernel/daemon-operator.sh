#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What the module and snuclctl give an operator, and keep from other users.
#
# lab: -k 6.12 -t rdma
# lab-full: -k 6.1 -t tcp
# timeout: 900
# shellcheck disable=SC2016
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/sysfs.sh
. "$TOP/tests/support/sysfs.sh"

readonly TRACING=/sys/kernel/tracing CHANNELS=/sys/kernel/debug/snucl/channels

# hold NAME [LAUNCHER]...: a job on node1. Sets pid and tag.
hold() {
	"${@:2}" "$O/tests/support/programs/holder" node1 >"$SCRATCH/$1" 2>&1 &
	pid=$!
	must eventually test -s "$SCRATCH/$1"
	tag=$(must eventually awk -v pid=$pid '$7 == pid { print $2; found = 1 } END { exit !found }' $CHANNELS)
}

mountpoint -q $TRACING || mount -t tracefs tracefs $TRACING
mountpoint -q /sys/kernel/debug || mount -t debugfs debugfs /sys/kernel/debug
echo 1 >$TRACING/events/snucl/enable

hold first lab-as member
check_match "debugfs lists the job's channel" " $tag [0-9]+ node1 application $LAB_TRANSPORT $pid " "$(<$CHANNELS)"
check_match "the other node's snuclctl knows it by the same tag" \
	"^$tag +member +node0 +$pid +holder .* node1/cpu0$" "$(must lab-on node1 snuclctl jobs)"
check "its owner may kill it" lab-as member snuclctl kill "$tag"
wait $pid
check_equal "and it is killed" 137 $?

hold second
check_fails "a member may not kill another's job" 'only root' lab-as member snuclctl kill "$tag"
check_fails "nor abort it" 'Permission denied' lab-as member sh -c "echo $tag >/sys/class/snucl/abort"
check_fails "nor drain a node" 'only root' lab-as member snuclctl drain node1

must snuclctl drain node1
check_equal "sysfs shows a node as draining" draining "$(attribute node1 state)"
check_fails "new programs do not see its device" 'no device on node1' "$O/tests/support/programs/holder" node1
must snuclctl resume node1
check_equal "its job goes on" holding "$(<"$SCRATCH/second")"

check_fails "abort refuses what is no tag" 'Invalid argument' bash -c 'echo x >/sys/class/snucl/abort'
check_fails "and a job that is not there" 'No such process' bash -c 'echo 0 >/sys/class/snucl/abort'
kill -STOP "$(</run/snucld.pid)"
echo "$tag" >/sys/class/snucl/abort
wait $pid
kill -CONT "$(</run/snucld.pid)"
check_match "it ends a job while snucld is stopped" '^failed: Software caused' "$(<"$SCRATCH/second")"

start_counting node1
check_match "ping uses the transport" "^node1/cpu0 over $LAB_TRANSPORT" \
	"$(must lab-as member snuclctl ping node1 --size 1 --count 5)"
check "and moves its bytes by it" test "$(growth node1 "${LAB_TRANSPORT}_bytes")" -ge $((4 << 20))
check "nothing is left" eventually cluster_is_idle
check_match "metrics have the counter of the device's own node" \
	"^snucl_device_received_bytes_total.node=.node1.* $(lab-on node1 sh -c \
		'cat "/sys/class/snucl/snucl$(basename "$(realpath /dev/snucl/by-node/node1/cpu0)")/bytes_to_device"')$" \
	"$(must snuclctl metrics)"

echo 0 >$TRACING/events/snucl/enable
trace=$(<$TRACING/trace)
for event in "connect: job=$tag .* error=0" "channel_open: .* job=$tag .* transport=$LAB_TRANSPORT" \
	"channel_fail: .* job=$tag .* error=-103" "channel_close: .* job=$tag" 'exchange: .* commands=[1-9]' \
	'transfer_start: .* op=put' 'transfer_done: .* op=expose'; do
	check_match "the trace has snucl_${event%%:*}" "snucl_$event" "$trace"
done
