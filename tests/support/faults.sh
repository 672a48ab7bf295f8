# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Faults of node1, as programs on node0 see them through OpenCL. Include this after check.sh,
# having set TIMEOUT to the cluster's and defined:
#
#   AS_USER          words that run a command as an application of node0
#   signal_node1 SIGNAL NAME...   to its processes of these names
#   on_node1 COMMAND...
#   start_node1      starts its snucld
#   cut_link, mend_link

declare -A subject_of=()
fault_ms=0

# strike COMMAND...: causes a fault.
strike() {
	"$@"
	fault_ms=$((${EPOCHREALTIME/./} / 1000))
}

# begin NAME WORK DEVICES
begin() {
	: >"$SCRATCH/$1"
	SNUCL_DEVICES=$3 "${AS_USER[@]}" "$O/tests/support/programs/subject" "$2" >"$SCRATCH/$1" 2>&1 &
	subject_of[$1]=$!
	eventually grep -q '^ready' "$SCRATCH/$1" || fail "$2 starts" "$(<"$SCRATCH/$1")"
}

has_ended() {
	local stat

	! read -r stat 2>/dev/null <"/proc/$1/stat" || [[ ${stat##*) } == Z* ]]
}

# conclude NAME DESCRIPTION PATTERN: its status and its own lines, joined by ';'.
conclude() {
	local pid=${subject_of[$1]} status

	eventually has_ended "$pid" || kill -KILL "$pid"
	wait "$pid"
	status=$?
	unset "subject_of[$1]"
	check_match "$2" "^$3" "$status;$(grep -v '^snucl: \|^# ' "$SCRATCH/$1" | tr '\n' ';')"
}

end_subjects() {
	((${#subject_of[@]} == 0)) || kill -KILL "${subject_of[@]}"
}
at_exit end_subjects

# The times are for the reader; nothing depends on them.
must_fail() {
	local began ended

	eventually grep -q '^failed' "$SCRATCH/$1"
	read -r _ began ended < <(grep '^# ' "$SCRATCH/$1")
	((began > fault_ms)) || began=$fault_ms
	((ended > began)) || ended=$began
	echo "# the calls that failed took $((ended - began)) ms from the fault; the timeout is $TIMEOUT s"
	conclude "$1" "$2" "0;ready;failed with -[0-9]+;its bytes are ${3:-lost};the other device works;$"
}

must_go_on() {
	kill -USR1 "${subject_of[$1]}"
	conclude "$1" "$2" '0;ready;finished;its bytes are there;the other device works;$'
}

is_whole() {
	local status

	status=$("${AS_USER[@]}" snuclctl --json) || return
	[[ $(jq -c '[.nodes[] | .node + "/" + .devices[].device]' <<<"$status") == '["node0/cpu0","node1/cpu0"]' ]]
}

has_no_jobs() {
	local jobs

	jobs=$("${AS_USER[@]}" snuclctl jobs --json) || return
	[[ $(jq -c . <<<"$jobs") == '{"jobs":[],"unanswered":[]}' ]]
}

recovers() {
	check "$1: node1 is back under the same names" eventually is_whole
	check "$1: no worker is left" eventually has_no_jobs
}

# worker_of NAME: its worker on node1.
worker_of() {
	must "${AS_USER[@]}" snuclctl jobs --json |
		jq ".jobs[] | select(.pid == ${subject_of[$1]}).workers[] | select(.node == \"node1\").pid"
}

worker_is_killed() {
	begin bystander trickle node1
	begin job "$1" node0,node1
	strike on_node1 kill -KILL "$(worker_of job)"
	must_fail job "a killed worker fails $1"
	must_go_on bystander "another job on its device goes on"
}

# Nothing is in flight, and the one packet by which RDMA tells of an end is lost.
worker_is_killed_in_a_stall() {
	local worker

	begin job spin node0,node1
	worker=$(worker_of job)
	cut_link
	on_node1 kill -KILL "$worker"
	sleep $((TIMEOUT / 5))
	strike mend_link
	must_fail job "a worker that is killed while the network stalls fails"
}

kernel_writes_out_of_bounds() {
	begin bystander trickle node1
	begin job scribble node0,node1
	must_fail job "a kernel that writes out of bounds fails"
	must_go_on bystander "another job on its device goes on"
}

# node_fails DESCRIPTION FAULT REPAIR WORK...: all those jobs at once, beside one on node0.
node_fails() {
	local work

	begin bystander trickle node0
	begin impatient trickle node0,node1
	# Beside jobs that keep an emulated processor busy, the next would take minutes to start.
	for work in "${@:4}"; do
		begin "$work" "$work" node0,node1
		kill -STOP "${subject_of[$work]}"
	done
	kill -CONT "${subject_of[@]}"
	sleep 1
	strike "$2"
	kill -INT "${subject_of[impatient]}"
	conclude impatient "$1: Ctrl-C works" '(130|0;ready;failed)'
	for work in "${@:4}"; do
		must_fail "$work" "$1: $work fails"
	done
	must_go_on bystander "$1: a job on another node goes on"
	[[ -z $3 ]] || { $3 && recovers "$1"; }
}

kill_daemon() {
	signal_node1 KILL snucld
}

stop_daemon() {
	signal_node1 STOP snucld
}

continue_daemon() {
	signal_node1 CONT snucld
}

# To the others this is a loss of power: no connection is closed, and none is known on return.
go_dark() {
	cut_link
	signal_node1 KILL snucld snucl-worker
}

come_back() {
	start_node1
	mend_link
}

pauses_are_no_fault() {
	begin long spin node0,node1
	begin suspended pass node0,node1
	kill -STOP "${subject_of[suspended]}"
	sleep $((TIMEOUT * 3 / 2))
	kill -CONT "${subject_of[suspended]}"
	must_go_on suspended "a job suspended for longer than the timeout goes on"
	kill -INT "${subject_of[long]}"
	conclude long "a long kernel is no fault, and Ctrl-C ends the wait for it" '130;ready;$'

	begin near download node0,node1
	begin far pass node0,node1
	cut_link
	sleep $((TIMEOUT * 2 / 5))
	mend_link
	must_go_on near "a download outlasts a stall of the network"
	must_go_on far "and so does a transfer between workers"
	recovers "the stall"
}

common_faults() {
	worker_is_killed download
	worker_is_killed pass
	worker_is_killed_in_a_stall
	kernel_writes_out_of_bounds
	pauses_are_no_fault
	node_fails "snucld is killed" kill_daemon start_node1 download spin
	node_fails "snucld is stopped" stop_daemon continue_daemon upload spin
	node_fails "the link is cut" cut_link mend_link upload download pass spin
	node_fails "node1 goes dark" go_dark come_back download pass
}
