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
check "reload --all" on a snuclctl reload --all
check "adds a node here" eventually shows a '^c +up .* cpu0'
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

list_nodes a "$two"
kill -HUP "${pid_of[a]}"
check "SIGHUP reloads, and a node can be removed" eventually holds a status '[.nodes[].node] == ["a", "b"]'
check "which ends the work on it" eventually logged new '^failed'
list_nodes a "$two $third"
must on a snuclctl reload 2>/dev/null
check "it can return" eventually shows a '^c +up .* cpu0'
check "the old job still goes on" undisturbed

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
