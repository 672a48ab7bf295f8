#!/bin/bash
# SPDX-License-Identifier: MIT
#
# With the module: devices come and go with their nodes, and workers hold no privilege.
#
# lab: -k 6.12 -t rdma
# lab: -k 6.1 -t tcp
# lab-full: -k 6.1 -t rdma
# lab-full: -k 6.12 -t tcp
# timeout: 600
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/sysfs.sh
. "$TOP/tests/support/sysfs.sh"

readonly HOLDER=$O/tests/support/programs/holder LINK=/dev/snucl/by-node/node1/cpu0

# hold NODE [LAUNCHER]...: starts a job with a worker there, and sets holder and worker.
hold() {
	local node=$1
	shift
	: >"$SCRATCH/held"
	"$@" "$HOLDER" "$node" >"$SCRATCH/held" 2>&1 &
	holder=$!
	eventually test -s "$SCRATCH/held"
	check_match "a job starts on $node" '^holding' "$(<"$SCRATCH/held")"
	worker=$(must eventually lab-on "$node" pgrep -x snucl-worker)
}

let_go() {
	kill "$holder" 2>/dev/null
	wait "$holder"
	check "the job leaves nothing" eventually cluster_is_idle
}

has_mended() {
	(($(grep -c 'link to node1 is mended' /run/lab/node0.snucld) >= $1))
}

# credentials NODE: the worker's uid, gid and groups.
credentials() {
	lab-on "$1" ps -o user=,group=,supgrp= -p "$worker" | xargs
}

check_equal "a device is for group snucl" 'root snucl 660' "$(stat -Lc '%U %G %a' "$LINK")"
check_equal "its link names the right node" node1 \
	"$(<"/sys/class/snucl/snucl$(basename "$(realpath "$LINK")")/node")"
check_equal "the control file is root's" 'root root 600' "$(stat -c '%U %G %a' /dev/snucl/control)"

shown=rdma
[[ $LAB_TRANSPORT == rdma ]] || shown='tcp\+tls'
check_match "snuclctl shows node1's transport" "^node1 +up .* cpu0 +$shown " "$(must lab-as member snuclctl)"
check_fails "an outsider is told to join the group" 'join the group snucl' lab-as outsider snuclctl
check_fails "the socket gives no device" 'this node uses snucl.ko' \
	env SNUCL_SOCKET=/run/snucl/snucld.sock "$HOLDER" node1

hold node1 lab-as member
check_equal "a member's worker is that member, less group snucl" 'member member member' "$(credentials node1)"
check_match "snuclctl counts the job" '^node1 .*G +1 ' "$(must snuclctl)"
[[ $LAB_TRANSPORT == rdma ]] ||
	check_match "both of its sockets are under kernel TLS" '^TlsCurrTxSw\s+2$' "$(</proc/net/tls_stat)"
mended=$(grep -c 'link to node1 is mended' /run/lab/node0.snucld)
# Of the connections to its port, the link alone is not under kernel TLS.
port=$(must ss -HOtni state established dst 10.77.0.2:7470 | awk '!/ulp-tls/ { sub(/.*:/, "", $3); print $3 }')
must ss -K dst 10.77.0.2:7470 sport = ":$port" >/dev/null
check "a link that is reset is mended" eventually has_mended $((mended + 1))
check_equal "and its job goes on" "holding $worker" "$(<"$SCRATCH/held") $(lab-on node1 pgrep -x snucl-worker)"
let_go

hold node0
check_equal "root's worker is unprivileged" 'nobody nogroup nogroup' "$(credentials node0)"
check_equal "a job on its own node counts once" 1 "$(attribute node0 jobs)"
let_go

hold node1
must lab-on node1 lab-daemon stop
check "a node's devices vanish when it leaves" lab-daemon wait $((LAB_NODES - 1))
check "and their links" test ! -L "$LINK"
check "and channels to them fail" eventually grep -q '^failed' "$SCRATCH/held"
check_match "snuclctl shows it as down" '^node1 +down' "$(must snuclctl)"
let_go

must lab-on node1 lab-daemon start
check "they return when it does" lab-daemon wait
check "under the same names" test -c "$LINK"
check "and it sees ours" lab-on node1 lab-daemon wait
hold node1
let_go
