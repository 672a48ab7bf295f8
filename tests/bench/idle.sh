#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The benchmark's programs work, and a job that has nothing to do does not run.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

rows=(trip=10 exchange=10 queued=100 churn=100 turns=100 among=10 write=8 read=8 move=8 beside=8
	reads=100 gated=100 barriers=20 descending=100 shuffled=100
	prepare_writes=2 at_once=2 verify=2 prepare_reads=2 at_once=2 verify=2
	prepare_writes=1 threads=1 verify=1 prepare_reads=1 threads=1 verify=1 platform=1 work=10)

# Workers inherit the environment, which tells ours from any others on this machine.
job_processes() {
	local pid

	for pid in $(pgrep -x 'snucl-worker|opencl'); do
		! grep -qszxF "IDLE_TEST=$SCRATCH" "/proc/$pid/environ" || echo "$pid"
	done
}

# Nanoseconds on a processor, of every thread.
running_time() {
	local pid

	for pid in $(job_processes); do
		cut -d ' ' -f 1 "/proc/$pid"/task/*/schedstat
	done
}

stands_still() {
	local before

	before=$(running_time)
	sleep 1
	[[ $before && $before == "$(running_time)" ]]
}

mkfifo "$SCRATCH/requests"
IDLE_TEST=$SCRATCH snuclrun -n 2 -- "$O/tests/bench/opencl" cpu all --from "$SCRATCH/requests" \
	>"$SCRATCH/figures" &
exec 3<>"$SCRATCH/requests"
printf '%s\n' "${rows[@]}" >&3
check "every row gives the right result" eventually grep "^${rows[-1]} " "$SCRATCH/figures"
check_equal "the job is a program and two workers" 3 "$(job_processes | wc -l)"
check "idle, none of its threads runs" eventually stands_still
exec 3>&-
wait $!
check_equal "it ends well" 0 $?
