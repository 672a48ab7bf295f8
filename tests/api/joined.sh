#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Which devices are joined, what the one device reports, and its settings.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/api/support/joined.sh
. "$TOP/tests/api/support/joined.sh"
# shellcheck source=tests/support/nodes.sh
. "$TOP/tests/support/nodes.sh"

# describe TYPE [VARIABLE=VALUE]...: on the cluster in HOSTS.
describe() {
	must snuclrun "${HOSTS[@]}" env "${@:2}" "$JOINED/describe" "$1" >"$SCRATCH/described" 2>&1
}

# says LABEL...: the first device's answers.
says() {
	local label

	for label; do
		sed -n "s/^$label: //p" "$SCRATCH/described" | head -1
	done | paste -sd '|'
}

HOSTS=(-n 3 --cores 1)
describe all SNUCL_AS_ONE=0 SNUCL_AS_ONE_TYPE=gpu
check_equal "without the option nothing is joined" '3||2|1' "$(says devices members type units)"
ordinary=$(says name vendor version extensions il type memory) driver=$(says driver)
describe all SNUCL_AS_ONE=1
check_equal "with it all are, and their units add up" '1|node0/cpu0 node1/cpu0 node2/cpu0|3' \
	"$(says devices members units)"
check_equal "the device is otherwise like a member" "$ordinary" "$(says name vendor version extensions il type memory)"
check_equal "but has its own mark" "$driver as-one" "$(says driver)"
check_equal "and cannot be partitioned" '0|-30' "$(says sub-devices partition)"
describe all SNUCL_AS_ONE=1 SNUCL_DEVICES=node2,node0 SNUCL_AS_ONE_UNITS=member
check_equal "members can be chosen, and one member's units reported" 'node2/cpu0 node0/cpu0|1' "$(says members units)"
describe all SNUCL_AS_ONE=1 SNUCL_DEVICES=node1
check_equal "the binaries of one member are kept apart" "$driver as-one-whole" "$(says driver)"
describe all SNUCL_AS_ONE=1 SNUCL_SPLIT=never
check_equal "as are those of a device that never splits" "$driver as-one-whole" "$(says driver)"
describe gpu SNUCL_AS_ONE=1 SNUCL_AS_ONE_TYPE=GPU
check_equal "it can answer to another type" "1|4|$(cut -d '|' -f 5 <<<"$ordinary")" "$(says devices type il)"
describe cpu SNUCL_AS_ONE=1 SNUCL_AS_ONE_TYPE=accelerator
check_equal "and then not to its own" '-1|0' "$(says error devices)"
for wrong in 'SNUCL_AS_ONE 0 or 1' 'SNUCL_AS_ONE_TYPE gpu, cpu or accelerator' 'SNUCL_AS_ONE_UNITS sum or member'; do
	describe all SNUCL_AS_ONE=1 "${wrong%% *}=yes"
	check_equal "a wrong ${wrong%% *} is an error" "${wrong%% *} is \"yes\", and must be ${wrong#* }|-1" \
		"$(says snucl error)"
done

nodes "$(stand_in unlike)" '' HOST=another "$(stand_in unlike) STAND_IN_TWIN=1"
describe all SNUCL_AS_ONE=1
check_equal "the most capable set of equal devices is joined" 'node1/cpu0 node2/cpu0' "$(says members)"
check_equal "though their hosts' environments differ" "$driver as-one" "$(says driver)"
check_match "a twin that stays out is named" '^node3/cpu0 is not joined.*SNUCL_DEVICES=all' "$(says snucl)"
describe all SNUCL_AS_ONE=1 SNUCL_DEVICES=node0,node1
check_equal "mixing is by request, with the most capable first" 'node1/cpu0 node0/cpu0' "$(says members)"
check_match "and under a mark of its own" ' as-one\+[0-9a-f]{8}$' "$(says driver)"
nodes '' '' "$(stand_in discrete)"
describe all SNUCL_AS_ONE=1
check_equal "a GPU comes before any CPUs" 'node2/gpu0|4' "$(says members type)"

# The first has a core, and the second all of them.
NODES="a=127.0.0.1:$PORT b=127.0.0.1:$((PORT + 1)) c=127.0.0.1:$((PORT + 2))"
start a 'gpus = none' "cpus = $(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)"
start b 'gpus = none'
start c 'gpus = none'
must eventually holds a status '[.nodes[].devices[]] | length == 3'

# use_after COMMAND: lists the devices, runs that, and makes contexts.
use_after() {
	SNUCL_AS_ONE=1 OCL_ICD_VENDORS=$O/vendors must on a "$JOINED/describe" all "$1" >"$SCRATCH/described" 2>&1
}

use_after "kill -KILL ${pid_of[b]}"
if (($(nproc) > 1)); then
	check_equal "groups of cores are equal whatever their size, and the largest leads" \
		'b/cpu0 c/cpu0 a/cpu0|0' "$(says members sub-devices)"
else
	skip "groups of unequal size" "this machine has one core"
fi
check_equal "contexts do without a member that cannot be started" 2 "$(grep -c '^context: 0$' "$SCRATCH/described")"
check_equal "which is said once" 1 "$(grep -c '^snucl: the joined device goes without b/cpu0: .' "$SCRATCH/described")"
use_after "kill -KILL ${pid_of[a]} ${pid_of[c]}"
check_equal "without any member there is no context" -2 "$(says context)"
