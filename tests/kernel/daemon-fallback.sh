#!/bin/bash
# SPDX-License-Identifier: MIT
#
# RDMA that resolves but does not connect gives way to TCP, refused devices are offered again,
# and a module that does not fit is named.
#
# lab-full: -k 6.12 -t rdma
# alone: it filters the network, and starts a daemon of its own
# timeout: 1200
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/sysfs.sh
. "$TOP/tests/support/sysfs.sh"

readonly ROCE_PORT=4791

shows() {
	local output

	output=$(lab-on "$1" snuclctl 2>/dev/null) && grep -qE "$2" <<<"$output"
}

must lab-on node1 tc qdisc add dev eth0 ingress
must lab-on node1 tc filter add dev eth0 ingress protocol ip u32 match ip protocol 17 0xff \
	match ip dport $ROCE_PORT 0xffff action drop
check_equal "with its port filtered, RDMA still resolves" rdma "$(attribute node1 transport)"
daemon=$(</run/snucld.pid)
strace -qq -e trace=setsockopt -o "$SCRATCH/calls" -p "$daemon" &
must eventually grep -q '^TracerPid:\s*[1-9]' "/proc/$daemon/status"
start_counting node1
check "a job runs all the same" lab-as member snuclctl ping node1 --size 1 --count 1
check_equal "over TCP" '0 1' "$(growth node1 rdma_bytes) $(($(growth node1 tcp_bytes) >= 4 << 20))"
check "which is encrypted" shows node0 '^node1 +up .* tcp\+tls '
kill $!
wait
check_equal "and may be decrypted in place" 2 "$(grep -cE 'SOL_TLS, (TLS_RX_EXPECT_NO_PAD|0x4).* = 0$' "$SCRATCH/calls")"
check "snuclctl says why" shows node0 '^node1: RDMA does not connect .* rping'
check "and so does the log" grep 'new channels to node1 go over encrypted TCP: RDMA does not' /run/lab/node0.snucld
check "nothing is left of the attempt" eventually cluster_is_idle

must lab-on node1 tc qdisc del dev eth0 ingress
must snuclctl reload 2>/dev/null
start_counting node1
check "after a reload, a job runs" lab-as member snuclctl ping node1 --size 1 --count 1
check_equal "over RDMA again" '1 0' "$(($(growth node1 rdma_bytes) > 0)) $(growth node1 tcp_bytes)"

must lab-daemon stop
touch "$SCRATCH/refusal"
env -u OCL_ICD_VENDORS MOCK_REFUSAL="$SCRATCH/refusal" LD_PRELOAD="$O/tests/support/programs/mock-refusal.so" \
	snucld 2>"$SCRATCH/log" &
check "a device that the module refuses is named" eventually shows node0 '^node1: snucl.ko refused its device 0'
check "also on other nodes, if it is a node's own" eventually shows node1 '^node0: snucl.ko refused its device 0'
rm "$SCRATCH/refusal"
check "it is offered again" eventually shows node0 '^node1 +up .* cpu0'
check "and other nodes hear of it" eventually shows node1 '^node0 +up .* cpu0'
check "which then see no problem" eventually eval '! shows node1 refused'
check "and can use it" lab-on node1 snuclctl ping node0 --size 1 --count 1
kill $!
wait

check_fails "snucld refuses the module that an upgrade leaves loaded" 'snucl.ko .* older release.* modprobe -r' \
	timeout 120 env -u OCL_ICD_VENDORS MOCK_FIRST_RELEASE=1 \
	LD_PRELOAD="$O/tests/support/programs/mock-refusal.so" snucld

# Stand-ins for a vendor's RDMA stack: its folder, and then what the kernel says of our module.
must eventually rmmod snucl
mkdir -p /usr/src/ofa_kernel
check_fails "doctor knows the vendor's stack" '^warning +module .*MLNX_OFED or DOCA is installed' snuclctl doctor
echo 'snucl: disagrees about version of symbol ib_alloc_mr' >/dev/kmsg
check_fails "and a module that was built without it" '^fault +module .*another RDMA stack.*dkms' snuclctl doctor
