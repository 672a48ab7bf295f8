#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Rounds of random jobs, kills, link cuts and module reloads, while the module's allocations
# fail. The lab itself fails on any report by the kernel. SNUCL_STRESS_SEED makes the run
# another, and SNUCL_STRESS_BLOCKS='1 3' plays only those of its four blocks of 50 rounds.
# The block called shared has jobs that fault on shared memory, and in tls TCP lacks memory.
#
# lab-full: --debug -m 1536
# alone: it injects faults
# timeout: 7200
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/sysfs.sh
. "$TOP/tests/support/sysfs.sh"

readonly SEED=${SNUCL_STRESS_SEED:-1} BLOCKS=${SNUCL_STRESS_BLOCKS:-0 1 2 3 shared tls}
readonly BLOCK=50 OPENCL_ROUNDS=4 BATCH=23 TIMEOUT=30 NODE=$TOP/tests/kernel/support/stress-node
export SNUCL_COMPILER=''

on_both() {
	local status=0

	lab-on node1 "$@" &
	"$@" || status=1
	wait $! && return $status
}

# shellcheck disable=SC2016
start_daemons() {
	on_both sh -c 'sed -i "s/^timeout.*/timeout = $0/; s/^transport.*/transport = $1/" \
		/etc/snucl/snucl.conf && lab-daemon start && lab-daemon wait' $TIMEOUT "$1"
}

is_gone() {
	[[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

is_ready_or_gone() {
	grep -q ^ready "$SCRATCH/job" || is_gone "$1"
}

restart_node1() {
	lab-on node1 pkill -KILL -x snucld
	eventually lab-on node1 grep -qx 0 /sys/module/snucl/refcnt &&
		lab-on node1 "$NODE" reload && echo reload && lab-on node1 sh -c 'lab-daemon stop && lab-daemon start'
}

cut_until_node1_is_lost() {
	tc qdisc add dev eth0 root netem loss 100%
	lab-daemon wait 1
	tc qdisc delete dev eth0 root
}

# opencl_round [WORK FAULT]: what is not given is drawn.
opencl_round() {
	local works=(upload download pass pass) rates=(0 0 1 2) job status

	on_both "$NODE" inject "${rates[RANDOM % 4]}" "${rates[RANDOM % 4]}" 0
	set -- "${1-${works[RANDOM % 4]}}" "${2-$((RANDOM % 12))}" 0.$((RANDOM % 10))
	: >"$SCRATCH/job"
	"$O/tests/support/programs/subject" "$1" >"$SCRATCH/job" 2>&1 &
	job=$!
	eventually is_ready_or_gone $job || return
	sleep "$3"
	case $2 in
	0 | 1 | 2) kill -KILL $job 2>/dev/null ;;
	3 | 4 | 5) lab-on "node$(($2 > 3))" pkill -KILL -x snucl-worker ;;
	6 | 7) "$NODE" lose 100 2 && echo cut ;;
	8) lab-on node1 "$NODE" replug_adapter && echo replug ;;
	esac
	on_both "$NODE" inject 0 0 0
	case $2 in
	9) cut_until_node1_is_lost && echo cut ;;
	10) restart_node1 || return ;;
	esac
	kill -USR1 $job 2>/dev/null
	eventually is_gone $job || ! echo "the job hangs" || return
	wait $job 2>/dev/null
	status=$?
	case $status,$(<"$SCRATCH/job") in
	0,*finished*) echo "opencl-$transport-finished" ;;
	0,*failed* | 1,*'OpenCL error'*) echo "opencl-$transport-failed" ;;
	137,*) echo "opencl-$transport-killed" ;;
	*) cat "$SCRATCH/job" && return 1 ;;
	esac
	on_both lab-daemon wait || return
	eventually cluster_is_idle >/dev/null || cluster_is_idle
}

# play DESCRIPTION COMMAND...
play() {
	check "$@"
	cat "$SCRATCH/check.out" >>"$SCRATCH/events"
	((check_failures == 0)) || exit
}

# Its first rounds are of OpenCL jobs, and take much longer than those of the fabric alone.
play_block() {
	local first=$(($1 * BLOCK)) base=$((SEED * 10000)) transports=(auto tcp) transport round

	play "snucld starts" start_daemons "${transports[$1 % 2]}"
	transport=$(attribute node1 transport)
	for ((round = first; round < first + OPENCL_ROUNDS; round++)); do
		RANDOM=$((base + round))
		play "round $round" opencl_round
	done
	on_both lab-daemon stop
	while ((round < first + BLOCK)); do
		# shellcheck disable=SC2046
		play "rounds $round to $((round + BATCH - 1))" \
			on_both "$NODE" churn $(seq $((base + round)) $((base + round + BATCH - 1)))
		round=$((round + BATCH))
	done
}

play_shared_block() {
	local transport fault

	play "snucld starts" start_daemons auto
	transport=$(attribute node1 transport)
	RANDOM=$SEED
	for fault in 11 0 6 5 7 9; do
		play "shared memory under fault $fault" opencl_round page $fault
	done
	play "pages were fetched" grep -vx 0 /sys/class/snucl/pages_fetched
	on_both lab-daemon stop
}

# Each message waits for an answer, so no later one carries it along.
play_tls_block() {
	play "snucld starts" start_daemons tcp
	on_both "$NODE" starve_tcp 100
	play "encrypted messages leave although TCP has lacked memory for them" \
		timeout 400 snuclctl ping node1 --size 1 --count 20
	on_both "$NODE" starve_tcp 0
	on_both lab-daemon stop
}

on_both lab-daemon stop
on_both "$NODE" prepare || exit
for block in $BLOCKS; do
	case $block in
	shared) play_shared_block ;;
	tls) play_tls_block ;;
	*) play_block "$block" ;;
	esac
	play "the module holds nothing" eventually on_both "$NODE" holds_nothing
	play "kmemleak finds no leak" on_both "$NODE" has_no_leak
done
check "lockdep was on to the end" on_both grep -q 'debug_locks: *1' /proc/lockdep_stats

sed 's/^seed.*: //' "$SCRATCH/events" | tr ' ' '\n' | sort | uniq -c >"$SCRATCH/tally"
echo "# $(grep -E ' (.*-(finished|failed|killed)|cut|loss|replug|reload)$' "$SCRATCH/tally" | xargs)"
[[ $BLOCKS == *[0-9]* ]] || exit 0
for node in node0 node1; do
	injected=$(lab-on $node "$NODE" injected | xargs)
	echo "# failures injected on $node into slabs, pages and copies: $injected"
	check_match "each kind was injected on $node" '^([1-9][0-9]* ?){3}$' "$injected"
done
for event in {rdma,tcp,tls}-{finished,failed} cut replug reload; do
	check "there was a case of $event" grep -q " $event$" "$SCRATCH/tally"
done
