#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The library's variables, snuclrun's reports, and clusters of other shapes.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

api=$O/tests/api

# The nodes of the devices that SNUCL_DEVICES=$1 leaves, in order.
chosen() {
	SNUCL_DEVICES=$1 must snuclrun -n 3 /usr/bin/python3 "$TOP/tests/api/support/nodes.py" 2>&1
}

check_equal "devices are chosen and ordered by node" 'node2 node0' "$(chosen node2,NODE0)"
check_equal "by index and type" 'node1 node0 node2' "$(chosen '1, cpu')"
check_equal "by node and device" node1 "$(chosen node1/cpu0)"
check_match "a term that matches nothing is named" '"node7" matches no device' "$(chosen node7,0)"

check_match "SNUCL_PLATFORM=native gives the driver's name" 'Platform #0: Portable Computing Language' \
	"$(SNUCL_PLATFORM=native must snuclrun -n 2 clinfo -l)"

output=$(SNUCL_LOG=1 must snuclrun -n 3 "$api/specification" 'a_host_pointer*' 2>&1)
check_equal "SNUCL_LOG warns of results that never reached a host pointer" \
	'20 of its 256 bytes' "$(grep 'USE_HOST_PTR' <<<"$output" | grep -oE '[0-9]+ of its [0-9]+ bytes')"

# A group of two cores can be partitioned.
cores=$(($(nproc) > 1 ? 2 : 1))
check "the devices' tests pass in groups of $cores" env SNUCL_LOG=1 snuclrun -n 3 --cores $cores "$api/devices"
output=$(<"$SCRATCH/check.out")
check_match "SNUCL_LOG explains an error" '^snucl: clCreatePipe: error -59: .' "$output"
if ((cores > 1)); then
	check_match "sub-devices work on a group of two cores" '^# partitioned' "$output"
else
	skip "sub-devices work on a group of two cores" "this machine has one"
fi

check "a traced run works" snuclrun -n 3 --trace "$SCRATCH/trace.json" --stats "$api/events"
check_match "--stats sums up each device" '^snucl: node2/cpu0 +[1-9][0-9]* ' "$(<"$SCRATCH/check.out")"
check "--trace has kernels, and transfers with size, route and cause" \
	/usr/bin/python3 "$TOP/tests/api/support/timeline.py" "$SCRATCH/trace.json"
check_fails "a trace that cannot be written stops the run" 'cannot write the trace .*No such file' \
	snuclrun -n 1 --trace "$SCRATCH/no/trace.json" true

check "collectives and trees work on 17 nodes" snuclrun -n 17 "$api/collectives" 'sizes_beyond*'
check "the model holds with a device on the application's node" snuclrun -n 3 --local "$api/model" 50 1000
check "so do the counts" env SNUCL_DEVICES=node1,node2,node0 snuclrun -n 3 --local "$api/counts"
check_match "and its payload goes through shared memory" '^# 1 of the devices' "$(<"$SCRATCH/check.out")"
check "a limit on the size of files does not stop that device" \
	prlimit --fsize=$((4 << 20)) snuclrun -n 3 --local "$api/transfers" 2
