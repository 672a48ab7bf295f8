#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The faults between guests, with those that only a machine of its own can have.
#
# lab-full: -k 6.12 -t rdma -m 768
# lab-full: -k 6.1 -t tcp -m 768
# alone: it changes the timeout, and ends with a node switched off
# timeout: 3600
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/sysfs.sh
. "$TOP/tests/support/sysfs.sh"

# Emulated guests on a busy machine miss the heartbeats of a shorter one.
readonly TIMEOUT=20 AS_USER=(lab-as member)
# No fault depends on the analysis, which is slow under emulation.
export SNUCL_COMPILER=''
# shellcheck source=tests/support/faults.sh
. "$TOP/tests/support/faults.sh"

on_node1() {
	lab-on node1 "$@"
}

signal_node1() {
	local IFS='|'

	on_node1 pkill "-$1" -x "${*:2}"
}

start_node1() {
	on_node1 sh -c 'lab-daemon stop && lab-daemon start'
}

# The qdisc stays. While one is swapped, 6.12's rxe fails each queue pair that sends, its own too.
lose() {
	on_node1 tc qdisc replace dev eth0 root netem loss "$1%"
	tc qdisc replace dev eth0 root netem loss "$1%"
}

cut_link() {
	lose 100
}

mend_link() {
	lose 0
}

remove_adapter() {
	on_node1 rdma link delete rxe0
}

add_adapter() {
	on_node1 rdma link add rxe0 type rxe netdev eth0
}

power_off() {
	on_node1 sh -c 'echo o >/proc/sysrq-trigger' &
	eventually eval '! timeout 5 lab-on node1 true'
}

# shellcheck disable=SC2016
major_faults_of_snucld() {
	on_node1 sh -c 'cut -d" " -f12 "/proc/$(cat /run/snucld.pid)/stat"'
}

memory_runs_out() {
	local faults

	begin bystander trickle node1
	faults=$(must major_faults_of_snucld)
	begin job hoard node0,node1
	must_fail job "a job that uses up a node's memory fails" '(lost|there)'
	must_go_on bystander "another job on that node goes on"
	check_equal "whose snucld never had to wait for its own code" "$faults" "$(must major_faults_of_snucld)"
	recovers "out of memory"
}

both_use() {
	[[ $(attribute node1 transport) == "$1" ]] &&
		on_node1 grep -qx "$1" /sys/class/snucl/snucl{0,1}/transport
}

adapter_is_removed() {
	begin near download node0,node1
	begin far pass node0,node1
	remove_adapter
	must_go_on near "a download outlasts its RDMA device"
	must_go_on far "and so does a transfer between workers"
	check "both nodes turn to TCP" eventually both_use tcp
	begin meanwhile pass node0,node1
	check_match "a new job is encrypted" '^TlsCurrTxSw\s+[1-9]' "$(</proc/net/tls_stat)"
	add_adapter
	check "with the device, RDMA is back" eventually both_use rdma
	must_go_on meanwhile "and the job that began over TCP goes on"
	start_counting node1
	check "a new job runs" lab-as member snuclctl ping node1 --size 1 --count 1
	check_equal "over RDMA" '1 0' "$(($(growth node1 rdma_bytes) > 0)) $(growth node1 tcp_bytes)"
	recovers "the RDMA device is back"
}

own_daemon_is_stopped() {
	local since=$SECONDS

	kill -STOP "$(</run/snucld.pid)"
	check_fails "with its own snucld stopped, a new job gets an error" 'cannot connect' \
		timeout $((3 * TIMEOUT)) "$O/tests/support/programs/holder" node1
	echo "# after $((SECONDS - since)) s; the timeout is $TIMEOUT s"
	kill -CONT "$(</run/snucld.pid)"
	recovers "our snucld was stopped"
}

# shellcheck disable=SC2016
for node in node0 node1; do
	lab-on $node sh -c 'sed -i "s/^timeout.*/timeout = $0/" /etc/snucl/snucl.conf &&
		lab-daemon stop && lab-daemon start' $TIMEOUT
done
eventually is_whole || exit
mend_link

common_faults
own_daemon_is_stopped
memory_runs_out
[[ $LAB_TRANSPORT != rdma ]] || adapter_is_removed
[[ ! -d /sys/module/snucl ]] || check "the module holds nothing" eventually cluster_is_idle
node_fails "node1 loses power" power_off '' download pass spin
