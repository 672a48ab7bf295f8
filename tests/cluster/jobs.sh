#!/bin/bash
# SPDX-License-Identifier: MIT
#
# snuclctl sees, counts and ends the jobs of all nodes.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/nodes.sh
. "$TOP/tests/support/nodes.sh"

tag_of() {
	must on c snuclctl jobs --json | jq -r ".jobs[] | select(.pid == ${pid_of[$1]}) | .job"
}

NODES="a=127.0.0.1:$PORT b=127.0.0.1:$((PORT + 1)) c=127.0.0.1:$((PORT + 2))"
start a 'gpus = none'
start b 'gpus = none' 'workers_per_user = 2'
start c 'cpus = none' 'gpus = none'
for node in a c; do
	eventually holds $node status '[.nodes[].state] == ["up", "up", "up"]' || exit
done
check "an idle cluster has no jobs" holds c jobs '. == {jobs: [], unanswered: []}'

SNUCL_SOCKET=$SCRATCH/a.sock OCL_ICD_VENDORS=$O/vendors spawn busy "$O/tests/support/programs/victim" hold
must eventually logged busy holding
odd=$SCRATCH/$'x) "\\\t\033y'
cp "$O/tests/support/programs/holder" "$odd"
SNUCL_SOCKET=$SCRATCH/a.sock spawn idle "$odd" b
must eventually logged idle holding
busy=$(tag_of busy) idle=$(tag_of idle)

check_match "a third node lists a job" \
	"^$busy +$(id -un) +a +${pid_of[busy]} +victim .* a/cpu0 b/cpu0$" "$(must on c snuclctl jobs)"
check_equal "with its workers' pids" "$({ workers_of a && workers_of b; } | sort)" \
	"$(must on c snuclctl jobs --json | jq '.jobs[].workers[].pid' | sort)"
check_equal "a program's name stays text" 'x) "\??y' \
	"$(must on c snuclctl jobs --json | jq -r '.jobs[1].command')"
check_equal "--user leaves out the others" 1 "$(must on c snuclctl jobs --user 54321 | wc -l)"

check "top gives processor time to the job that spins" eventually holds c top \
	'.jobs[0].cpu_percent > 0 and .jobs[1].cpu_percent == 0 and .jobs[0].resident_bytes > 8388608'
check "and sums by device and by user" holds c top \
	"[.devices[].worker_count] == [1, 2] and (.users | map([.uid, .job_count, .worker_count])) == [[$EUID, 2, 3]]"

metrics=$(must on c snuclctl metrics)
check_match "metrics count the workers" '^snucl_device_workers\{node="b",device="cpu0"\} 2$' "$metrics"
check_match "and the jobs" "^snucl_user_jobs\\{user=\"$(id -un)\"\\} 2$" "$metrics"
check_equal "in Prometheus's format" '' "$(grep -vE \
	'^(# (HELP|TYPE) snucl_[a-z_]+ .+|snucl_[a-z_]+\{([a-z]+="[^"]*",?)+\} [0-9.]+)$' <<<"$metrics")"

check_fails "a worker beyond the user's limit is refused" 'has 2 workers on b already' \
	on a "$O/tests/support/programs/holder" b

check_fails "kill wants a job" 'must follow' on c snuclctl kill
check_fails "that looks like one" '4 to 12 hexadecimal' on c snuclctl kill 'x;y'
check_fails "and exists" 'there is no job' on c snuclctl kill "$idle" "$(tr 0-9a-f 1-9a-f0 <<<"$busy")"
check "or it kills none" holds c jobs '.jobs | length == 2'
check "kill takes the start of a tag" on c snuclctl kill "${busy:0:8}"
stop busy 0
check_equal "the application is killed" 137 $?
check "and its workers, but not the other job" eventually holds c jobs "[.jobs[].job] == [\"$idle\"]"
check "the log has the job's start" logged a "job $busy of user $EUID has started: process [0-9]+, victim$"
check "also on its workers' nodes" logged b "job $busy of user $EUID, from a, has its first worker here"
check "who killed it" logged b "job $busy of user $EUID is killed by order of user $EUID on c$"
check "and its end" eventually logged a "job $busy of user $EUID has ended after [0-9]+ s"
check "there too" logged b "job $busy of user $EUID has no more workers here"

# A stopped worker cannot exit, so it is still there when the next job comes.
must hold last a b
kill -STOP "$(must on c snuclctl jobs --json | jq ".jobs[] | select(.pid == ${pid_of[last]}).workers[].pid")"
stop last
check "a worker that is on its way out does not count towards the limit" hold next a b
stop next

must hold second a a
check "kill --user" on c snuclctl kill --user "$EUID"
check "ends all of that user's" eventually holds c jobs '.jobs == []'

must hold job a b
stop b KILL
must eventually shows c '^b +down'
check "a node that is down is named" holds c jobs '[.unanswered[].node] == ["b"]'
check_match "also in the metrics" '^snucl_node_up\{node="b"\} 0$' "$(must on c snuclctl metrics)"
check_fails "an option of another command is refused" 'does not take' snuclctl metrics --json
