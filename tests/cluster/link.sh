#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The daemons' link or a job's first connection is reset or falls silent, and a whole run is paused.
# No job notices.
#
# ci: it waits for timeouts, and a busy machine would miss heartbeats
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/nodes.sh
. "$TOP/tests/support/nodes.sh"

readonly SUBJECT=$O/tests/support/programs/subject

count() {
	grep -cE "$2" "$SCRATCH/$1.log"
}

reaches() {
	(($(count "$1" "$2") >= $3))
}

relay() {
	exec /usr/bin/python3 "$TOP/tests/cluster/support/relay.py" $((PORT + 2)) $((PORT + 1)) <"$SCRATCH/orders"
}

# tell ORDER...: to the relay.
tell() {
	local order before

	for order; do
		before=$(count relay "^$order$")
		echo "$order" >&"$orders"
		must eventually reaches relay "^$order$" $((before + 1))
	done
}

start_job() {
	SNUCL_SOCKET=$SCRATCH/a.sock OCL_ICD_VENDORS=$O/vendors spawn job "$SUBJECT" trickle
}

is_ready_or_gone() {
	logged job '^ready' || is_gone "${pid_of[job]}"
}

# begin: the two daemons, and a job with a worker on each.
begin() {
	NODES="b=127.0.0.1:$((PORT + 1))" start b 'gpus = none'
	NODES="a=127.0.0.1:$PORT b=127.0.0.1:$((PORT + 2))" start a 'gpus = none'
	must eventually shows a '^b +up'
	tell channels
	start_job
	must eventually logged job '^ready'
	tell links
}

# finishes NAME [PID]
finishes() {
	kill -USR1 "${2:-${pid_of[$1]}}"
	eventually is_gone "${pid_of[$1]}" && logged "$1" '^finished' && logged "$1" 'its bytes are there'
}

# A worker's folder bears the number of those that its daemon has started.
runs_as_worker() {
	eventually is_ready_or_gone
	cat "$SCRATCH/job.log"
	[[ -d $SCRATCH/b.sock.work/$1 ]] && finishes job
}

family() {
	local child

	echo "$1"
	for child in $(pgrep -P "$1"); do
		family "$child"
	done
}

mkfifo "$SCRATCH/orders"
exec {orders}<>"$SCRATCH/orders"
spawn relay relay

begin
tell reset
check "a link that is reset is mended" eventually reaches a 'the link to b is mended' 1

tell close reset
must eventually reaches a 'the link to b is broken' 2
must on b snuclctl drain b
SNUCL_SOCKET=$SCRATCH/a.sock spawn asker snuclctl jobs
check "its node stays up while new connections are refused" shows a '^b +up .* cpu0'
tell open
check "what was said meanwhile arrives" eventually shows a '^b +draining'
stop asker 0
check "and so does an answer" logged asker ' a/cpu0 b/cpu0$'

tell swallow
SNUCL_SOCKET=$SCRATCH/a.sock spawn asker snuclctl resume b
must eventually logged relay '^swallowed'
tell reset
stop asker 0
check_equal "an order that was lost on the way is obeyed" 0 $?
must on a snuclctl drain b
tell reset
must on a snuclctl resume b
check_equal "and none twice" '2 2' "$(count b 'takes new jobs again') $(count b 'b is draining')"
check "the job goes on through all that" finishes job
check_equal "and the node was never lost" 0 "$(count a 'b is lost')"

tell close reset
stop b KILL
NODES="b=127.0.0.1:$((PORT + 1))" start b 'gpus = none'
tell open
check "a daemon that has restarted is not taken for the old one" \
	eventually logged a 'b is lost: its snucld has restarted'
check "and joins anew" eventually shows a '^b +up'
stop b
stop a

TIMEOUT=8
begin
tell swallow
check "a link that falls silent is replaced" eventually logged a 'the link to b is mended'
check "and its job goes on" finishes job

# TLS takes two turns. Then come the request, the answer that the worker has started, and the job's bytes.
workers=1
tell channels
for turn in {1..5}; do
	tell "trip:$turn"
	start_job
	must eventually reaches relay '^tripped' "$turn"
	check "a job starts, and one worker, despite a reset in turn $turn" runs_as_worker $((++workers))
done
tell mute
start_job
check "so it does if its first connection is silent" runs_as_worker $((++workers))
tell close
start_job
must eventually has_worker a
sleep 1
tell open
check "or is refused for a while" runs_as_worker $((++workers))

tell close reset
check "one that cannot be mended is lost, with the cause" \
	eventually logged a 'b is lost: no answer for 8 s; Connection refused'
stop_all

spawn run snuclrun -n 2 --timeout 5 "$SUBJECT" pass
must eventually logged run '^ready'
mapfile -t paused < <(family "${pid_of[run]}")
kill -STOP "${paused[@]}"
sleep 7
# The first to wake must wait for the others.
for pid in "${paused[@]}"; do
	kill -CONT "$pid"
	sleep 0.1
done
check "a run that is paused for longer than its timeout goes on" \
	finishes run "$(pgrep -P "${pid_of[run]}" -x subject)"
