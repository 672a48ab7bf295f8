#!/bin/bash
# SPDX-License-Identifier: MIT
#
# RDMA between two guests, as the network sees it and spoils it.
#
# lab-full: -k 6.1 -n 2 --no-daemon
# lab-full: -k 6.12 -n 2 --no-daemon
# timeout: 900
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

readonly PEER=$O/tests/kernel/support/peer CHURN=$O/tests/kernel/support/churn REORDERED_ROUNDS=30

talk() {
	local status=0

	lab-on node1 "$PEER" listen 10.77.0.2 rdma talk &
	"$PEER" dial 10.77.0.2 rdma talk || status=$?
	wait $! && return "$status"
}

is_capturing() {
	(($(wc -l </proc/net/packet) > 1))
}

socat -u -b 16384 INTERFACE:eth0 "CREATE:$SCRATCH/frames" &
capture=$!
must eventually is_capturing
check 'two nodes talk' talk
kill $capture
wait
check 'their frames are captured' test "$(stat -c %s "$SCRATCH/frames")" -gt 1000000
# With nokaslr, all of a guest's memory is at ffff8880........
check_equal 'none holds a kernel address, in either byte order' 0 \
	"$(LC_ALL=C grep -acP '\x80\x88\xff\xff|\xff\xff\x88\x80' "$SCRATCH/frames")"

for node in node0 node1; do
	must lab-on $node tc qdisc add dev eth0 root netem loss 1%
done
for attempt in 1 2 3; do
	check "they talk while 1% of all packets is lost ($attempt)" talk
done
for node in node0 node1; do
	check_match "$node did lose some" 'dropped [1-9]' "$(lab-on $node tc -s qdisc show dev eth0)"
	must lab-on $node tc qdisc delete dev eth0 root
done

# Most channels break. churn fails only if a transfer that was reported done has wrong bytes.
churn() {
	local seed

	for ((seed = 1; seed <= REORDERED_ROUNDS; seed++)); do
		lab-on node1 "$CHURN" listen 10.77.0.2 $seed &
		"$CHURN" dial 10.77.0.2 $seed && wait $! || return
	done
}

for node in node0 node1; do
	must lab-on $node sh -c 'mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug'
	must lab-on $node tc qdisc add dev eth0 root netem delay 3ms 3ms
done
check 'no byte is wrong while packets overtake each other' churn
for node in node0 node1; do
	must lab-on $node tc qdisc delete dev eth0 root
done
