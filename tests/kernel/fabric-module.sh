#!/bin/bash
# SPDX-License-Identifier: MIT
# The module alone, with test programs in snucld's place.
# lab: -k 6.1 -n 2 --no-daemon
# lab-full: -k 6.12 -n 2 --no-daemon
# lab-full: -k 6.12 -n 2 --no-daemon --append ib_core.force_mr=1
# lab-full: -k 5.10 -n 2 --no-daemon
# lab-full: --debug --iwarp -n 2 -m 1536 --no-daemon
# timeout: 1200
# alone: it removes an RDMA device and the module
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

readonly PEER=$O/tests/kernel/support/peer CLASS=/sys/class/snucl

# talk NODE1S_TRANSPORT NODE0S_TRANSPORT
talk() {
	local status=0

	lab-on node1 "$PEER" listen 10.77.0.2 "$1" talk &
	"$PEER" dial 10.77.0.2 "$2" talk || status=$?
	wait $! && return "$status"
}

rdma_is_busy() {
	local bytes

	bytes=$(cat "$CLASS"/snucl0/bytes_from_device 2>/dev/null) && ((bytes > 0))
}

run_cmocka "$O/tests/kernel/support/ioctls"
run_cmocka "$O/tests/unit/fabric/channels" module-local module-tcp module-rdma mixed-tcp
if [[ $LAB_KERNEL == 5.10 ]]; then
	skip 'channels over kernel TLS' 'this kernel has none'
else
	run_cmocka "$O/tests/unit/fabric/channels" mixed-tls
fi
run_cmocka "$O/tests/kernel/support/processes"
run_cmocka "$O/tests/kernel/support/pages"

check 'two nodes talk over RDMA' talk rdma rdma
check 'two nodes talk over TCP' talk tcp tcp
check 'a node with the module talks to one without' talk socket tcp

lab-on node1 "$PEER" listen 10.77.0.2 rdma flood >"$SCRATCH/far" &
"$PEER" dial 10.77.0.2 rdma flood >"$SCRATCH/near" &
near=$!
check 'a flood over RDMA starts' eventually rdma_is_busy
kill -STOP "$near"
if grep -q force_mr=1 /proc/cmdline; then
	# Sources take at most four, and soft RoCE's idle key one.
	check_match 'READs go through registered memory' ' mr [67] ' "$(rdma resource show)"
fi
check 'a stopped process does not keep its RDMA device from going' rdma link delete "${LAB_ADAPTER}0"
check_equal 'its pages are unpinned' 0 "$(<"$CLASS/pinned_pages")"
kill -CONT "$near"
wait
check_equal 'it learns why' 'No such device' "$(<"$SCRATCH/near")"
check_match 'and so does its peer' 'Broken pipe|timed out' "$(<"$SCRATCH/far")"

check_equal 'nothing is left' '0 0 0 0' "$(cat "$CLASS"/{channels,regions,pinned_pages,pages_mapped} | xargs)"
check 'the module unloads' rmmod snucl
check 'and loads again' insmod "$LAB_MODULE"
