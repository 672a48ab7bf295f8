#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Nodes are drained, added and removed, and no job on the others notices.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/nodes.sh
. "$TOP/tests/support/nodes.sh"

listed() {
	must on a snuclrun "$O/tests/cluster/support/counter"
}

list_nodes() {
	sed -i "s/^nodes = .*/nodes = $2/" "$SCRATCH/$1.conf"
}

undisturbed() {
	! logged job '^failed' && [[ $(workers_of b) == "$worker" ]]
}

two="a=127.0.0.1:$PORT b=127.0.0.1:$((PORT + 1))" third="c=127.0.0.1:$((PORT + 2))"
NODES=$two
start a 'gpus = none'
start b 'gpus = none'
eventually shows a '^b +up' && eventually shows b '^a +up' || exit
must hold job a b
worker=$(must eventually workers_of b)

check_fails "drain names a node that exists" 'there is no node x' on a snuclctl drain b x
check "a node is drained from another" on a snuclctl drain B --reason $'neue\033 Lüfter'
check "status says so" shows a '^b +draining'
check "and why" shows a '^b: draining: neue\? Lüfter$'
check_equal "new programs do not see its device" 1 "$(listed)"
check "its job goes on" undisturbed
check "it resumes" on a snuclctl resume b
check_equal "and is seen again" 2 "$(listed)"

NODES="$third $two" start c 'gpus = none'
list_nodes a "$third $two"
list_nodes b "$third $two"
check_equal "reload --all says what it changed" $'snuclctl: a: added c\nsnuclctl: b: added c' \
	"$(must on a snuclctl reload --all 2>&1)"
check "it adds a node here" eventually shows a '^c +up .* cpu0'
check "and on the others" eventually shows b '^c +up .* cpu0'
check_equal "behind those that were there" 'a b c' "$(must on a snuclctl --json | jq -r '.nodes[].node' | xargs)"
check "it takes jobs" hold new a c
check "the old job goes on" undisturbed

echo 'gpsu = none' >>"$SCRATCH/a.conf"
check_fails "a bad file is refused with its line" 'a.conf:[0-9]+: unknown setting "gpsu"' on a snuclctl reload
check "and changes nothing" shows a '^c +up .* cpu0'
sed -i '/gpsu/d; s/^timeout.*/timeout = 61/' "$SCRATCH/a.conf"
check_equal "what needs a restart is named" 'snuclctl: a: restart snucld to apply timeout' \
	"$(must on a snuclctl reload 2>&1)"

sed -i 's/^timeout.*/timeout = 60/' "$SCRATCH/a.conf"
list_nodes a "a=127.0.0.1:$PORT"
check_fails "a list that has lost its nodes cuts off no job" \
	'no longer lists b, which job [0-9a-f]{12} uses; .* --force' on a snuclctl reload
list_nodes b "b=127.0.0.1:$((PORT + 1))"
check_fails "nor on a worker's node" '^snuclctl: b: .*no longer lists a' on a snuclctl reload b
list_nodes b "$two"
check_equal "a node that no job there uses is removed" 'snuclctl: b: removed c' "$(must on a snuclctl reload b 2>&1)"
list_nodes a "$two"
kill -HUP "${pid_of[a]}"
check "SIGHUP reloads, and spares jobs too" eventually logged a 'not reloaded: .* lists c, .*\(SIGHUP\)'
check_equal "--force does not" 'snuclctl: a: removed c' "$(must on a snuclctl reload --force 2>&1)"
check "the node is gone" holds a status '[.nodes[].node] == ["a", "b"]'
check "which ends the work on it" eventually logged new '^failed'
list_nodes a "$two $third"
must on a snuclctl reload 2>/dev/null
check "it can return" eventually shows a '^c +up .* cpu0'
check "the old job still goes on" undisturbed

must eventually shows c '^a +up'
must hold tenant c a
SNUCL_SOCKET=$SCRATCH/a.sock spawn waiter snuclctl drain c --wait
check "drain --wait waits for a program whose workers are all elsewhere" \
	eventually logged waiter "^snuclctl: c: waiting for job .* process ${pid_of[tenant]}, holder"
stop tenant
stop waiter 0
check_equal "until it ends" 0 $?
check "the log says who drained" logged c "c is draining \\(user $EUID on a\\)"
stop c

SNUCL_SOCKET=$SCRATCH/a.sock spawn waiter snuclctl drain b --wait --reason upgrade
must eventually shows a '^b +draining'
check "drain --wait waits while there is a job" kill -0 "${pid_of[waiter]}"
stop job
stop waiter 0
check_equal "and returns once there is none" 0 $?
stop b
must eventually shows a '^b +down'
check_fails "a node that is down cannot resume" '^snuclctl: b: ' on a snuclctl resume b
start b 'gpus = none'
check "a node is still draining after a restart" eventually shows a '^b: draining: upgrade'
must on b snuclctl resume b
check "until it resumes" test ! -e "$SCRATCH/b.draining"

stop b
must eventually shows a '^b +down'
check "a node that is down can be drained" on a snuclctl drain b --wait --reason disk
check "and stays down" shows a '^b +down'
stop a
start a 'gpus = none'
check "that outlasts a restart of the node that took the order" eventually shows a '^b: draining: disk'
start b 'gpus = none'
check "it drains when it returns" eventually shows b '^b: draining: disk'
check "and the order is settled" eventually test ! -e "$SCRATCH/a.draining.b"
must on b snuclctl resume b
check "so it can resume" eventually shows a '^b +up'

stop b
must eventually shows a '^b +down'
must on a snuclctl drain b 2>/dev/null
check "such an order can be withdrawn" on a snuclctl resume b
start b 'gpus = none'
check "and the node returns to work" eventually shows a '^b +up'
