#!/bin/bash
# SPDX-License-Identifier: MIT
#
# snuclctl ping moves what it says, and doctor finds what is wrong.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/nodes.sh
. "$TOP/tests/support/nodes.sh"

doctor() {
	on a snuclctl doctor --config "$SCRATCH/a.conf" "$@"
}

NODES="a=127.0.0.1:$PORT b=127.0.0.1:$((PORT + 1))"
start a 'gpus = none'
start b 'gpus = none'
eventually shows a '^b +up' && eventually shows b '^a +up' || exit

# LeakSanitizer does not work under strace.
LSAN_OPTIONS=detect_leaks=0 must on a strace -f -e trace=sendmsg,sendto,write,writev,recvmsg,recvfrom,read,readv -o "$SCRATCH/calls" \
	snuclctl ping b --size 4 --count 50 --json >"$SCRATCH/ping"
check_equal "ping reports on the node" true "$(jq '.node == "b" and .transport == "tcp" and .bytes == 4194304 and
	0 < .least_us and .least_us <= .median_us and .median_us <= .most_us' "$SCRATCH/ping")"
for way in 'send|write' 'recv|read'; do
	read -r calls bytes < <(awk -v way="^[0-9]+ +(<... )?($way)" \
		'$0 ~ way && $(NF - 1) == "=" { calls++; bytes += $NF } END { print calls, bytes }' "$SCRATCH/calls")
	check "its round trips and both passes really $way" test "$calls" -ge 50 -a "$bytes" -ge $((8 << 20))
done
check_match "and as text" '^1 MiB: [0-9.]+ MB/s to it' "$(must on a snuclctl ping b --size 1 --count 1)"
check_fails "ping's size has a limit" '1 to 1024' snuclctl ping b --size 1025

output=$(doctor --json)
check_equal "doctor finds a sound node healthy" '0 true' "$? $(jq .healthy <<<"$output")"
check_equal "having run a job on each node" true "$(jq '[.findings[] | select(.subject == "nodes").text] ==
	["a runs a job", "b runs a job"]' <<<"$output")"

check_equal "and seen that they reach each other" ok "$(jq -r '.findings[] | select(.subject == "pairs").verdict' <<<"$output")"

chmod 644 "$SCRATCH/key"
check_fails "it finds an open key" '^fault +key .*chmod 600' doctor
chmod 600 "$SCRATCH/key"
mkdir "$SCRATCH/stale" "$SCRATCH/empty"
echo "$SCRATCH/gone.so" >"$SCRATCH/stale/snucl.icd"
OCL_ICD_VENDORS=$SCRATCH/stale check_fails "a stale ICD file" '^fault +drivers .*gone.so' doctor

stop b
must eventually shows a '^b +down'
check_fails "a node that is down" '^fault +nodes +b is down: ' doctor
check_fails "which ping refuses too" 'b is down' on a snuclctl ping b
OCL_ICD_VENDORS=$SCRATCH/empty start b
must eventually shows a '^b +up'
check_fails "a node with no driver" '^fault +nodes +b: no OpenCL driver.*install' doctor

stop b
must eventually shows a '^b +down'
POCL_EXTRA_BUILD_FLAGS='-Dword=1' start b 'gpus = none'
must eventually shows a '^b +up'
check_fails "a node where no kernel builds" '^fault +nodes +b is up, but no kernel can be built' doctor
stop_all

readonly BARE=('cpus = none' 'gpus = none') TWO=$NODES
NODES="$TWO c=127.0.0.1:$((PORT + 2))"
start a "${BARE[@]}"
start c "${BARE[@]}"
NODES="$TWO c=127.0.0.1:$((PORT + 3))" start b "${BARE[@]}"
must eventually holds a status '[.nodes[].state] == ["up", "up", "up"]'
check_fails "two other nodes that cannot reach each other" '^fault +pairs +b cannot reach c: Connection refused' doctor
sed -i "s/^nodes = .*/nodes = $TWO/" "$SCRATCH/b.conf"
must on b snuclctl reload 2>/dev/null
check_fails "a list that lacks a node" '^fault +pairs +b does not list c' doctor
check_fails "or has one more" '^fault +pairs +a lists c and b does not' on b snuclctl doctor
check "a private cluster's nodes, which dial on demand, are checked too" \
	grep -E '^ok +pairs +the 3 nodes' <(snuclrun -n 2 snuclctl doctor)

sed -i "s/^nodes = .*/& d=127.0.0.1:$((PORT + 3))/" "$SCRATCH/a.conf"
check_fails "a list that was not reloaded, beside that fault" '^warning +daemon .*snuclctl reload' doctor
echo 'timeout' >>"$SCRATCH/a.conf"
check_fails "a bad line" '^fault +configuration .*a.conf:[0-9]+: ' doctor
stop a
check_fails "and a daemon that is not running" '^fault +daemon .*start it' doctor
