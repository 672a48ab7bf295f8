#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Nodes join, leave and return in any order, and take their jobs with them.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/nodes.sh
. "$TOP/tests/support/nodes.sh"

NODES="a=127.0.0.1:$PORT b=localhost:$((PORT + 1)) c=127.0.0.1:$((PORT + 2))"
start a
check "a node alone shows its own device" eventually shows a '^a +up .* cpu0 +local'
check "and the others as down, with the cause" eventually shows a '^c: Connection refused; check'
check_fails "a second daemon leaves its socket alone" 'another snucld serves' \
	snucld --config "$SCRATCH/a.conf"

start b
start c 'cpus = none' 'gpus = none'
check "a sees b join" eventually shows a '^b +up .* cpu0 +tcp'
check "b sees a" eventually shows b '^a +up .* cpu0 +tcp'
check "a node may have no devices" eventually shows a '^c +up +[^ ]+ +- '
check "and use the others'" eventually shows c '^b +up .* cpu0'

check "a job starts on b" hold job a b
check "a counts it" shows a '^b +up .*G +1 '
check "b counts it" shows b '^b +up .*G +1 '
must eventually has_worker b
kill -STOP "$(workers_of b)"
stop job KILL
check "even a stopped worker goes with its application" eventually is_clean b

must hold job a b
must eventually has_worker b
worker=$(workers_of b)
stop b KILL
check "a killed node is down" eventually shows a '^b +down'
check "its worker dies with it" eventually is_gone "$worker"
check "its job's channel fails" eventually logged job '^failed'
check "the other devices stay" shows a '^a +up .* cpu0'
stop job

start b
check "it rejoins" eventually shows a '^b +up .* cpu0'
check "without what its worker left" is_clean b
must hold job a b
stop a
check_equal "SIGTERM ends a daemon well" 0 $?
check "and it leaves no file" test ! -e "$SCRATCH/a.sock" -a ! -e "$SCRATCH/a.sock.work"
check "the workers of its applications end" eventually is_clean b
stop_all

TIMEOUT=3
start a 'cpus = none' 'gpus = none'
start b
must eventually shows a '^b +up'
must hold job a b
kill -STOP "${pid_of[b]}"
check "a silent node is lost" eventually logged a 'b is lost: no answer for 3 s'
check "and channels to it fail" eventually logged job '^failed'
kill -CONT "${pid_of[b]}"
check "it is back once it answers" eventually shows a '^b +up .* cpu0'
stop job

must hold job a b
kill -STOP "${pid_of[a]}" "${pid_of[job]}"
check "a silent node's workers are killed" eventually is_clean b
stop_all

TIMEOUT=60
if grep -qs ' lo$' /proc/net/if_inet6; then
	NODES="a=[::1]:$((PORT + 3)) b=[::1]:$((PORT + 4))"
	start a 'listen = ::1' 'cpus = none' 'gpus = none'
	start b 'listen = [::1]'
	check "nodes join over IPv6" eventually shows a '^b +up +\[::1\]:.* cpu0'
	check "and run jobs" hold job a b
else
	skip "nodes join over IPv6" "loopback has no IPv6 address"
fi
