#!/bin/bash
# SPDX-License-Identifier: MIT
#
# snuclrun: the cluster it makes, its status, and what it leaves behind.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/nodes.sh
. "$TOP/tests/support/nodes.sh"

export TMPDIR=$SCRATCH/tmp
mkdir "$TMPDIR"

status_of() {
	"$@" >/dev/null 2>&1
	echo $?
}

# Every process of a run inherits this TMPDIR.
run_processes() {
	grep -lszxF "TMPDIR=$TMPDIR/run" /proc/[0-9]*/environ
}

nothing_left() {
	[[ -z $(run_processes) && -z $(ls "$TMPDIR/run") ]]
}

start_run() {
	TMPDIR=$TMPDIR/run spawn run snuclrun -n 2 -- "$@"
	must eventually logged run '^holding'
}

check_equal "it is silent on success" '' "$(must snuclrun -n 2 true 2>&1)"
check_equal "it returns the command's status" 7 "$(status_of snuclrun -n 1 sh -c 'exit 7')"
check_equal "or 128 and its signal" 137 "$(status_of snuclrun -n 1 sh -c 'kill -KILL $$')"
check_equal "127 if there is no such command" 127 "$(status_of snuclrun -n 1 "$SCRATCH/none")"
check_equal "126 if it cannot run" 126 "$(status_of snuclrun "$SCRATCH/key")"
check_equal "125 if misused" '125 125 125' \
	"$(status_of snuclrun -n 0 true) $(status_of snuclrun -n 2) $(status_of snuclrun --local true)"
check_equal "the command gets the input" hello "$(must snuclrun -n 1 cat <<<hello)"
# shellcheck disable=SC2016
check_equal "and one platform" "$O/lib/libsnucl.so.1" "$(must snuclrun sh -c 'cat "$OCL_ICD_VENDORS"/*')"

check_equal "all 64 nodes are up before it starts" 64 \
	"$(must snuclrun -n 64 snuclctl | grep -cE '^node[0-9]+ +up .* cpu0 +tcp')"
check_match "--local puts it on node0" '^node0 .* cpu0 +local' "$(must snuclrun -n 2 --local snuclctl)"
check_match "--cores sizes the devices" '^node0 .* cpu0 +tcp +1 ' "$(must snuclrun -n 1 --cores 1 snuclctl)"
check_fails "within what there is" 'more than the [0-9]+ available' snuclrun -n 1 --cores 1024 true
check_fails "too few files are an error" 'raise ulimit -n' prlimit --nofile=64 snuclrun -n 70 true
check_equal "a run within a run can have nodes of its own" 2 \
	"$(must snuclrun -n 1 snuclrun snuclrun -n 2 snuclctl | grep -cE '^node[01] +up .* cpu0')"

# Not even root can make a folder there.
check "a home that cannot be written costs only the cache" env -u XDG_CACHE_HOME -u POCL_CACHE_DIR HOME=/proc/sys \
	snuclrun -n 1 "$O/tests/cluster/support/launcher" ticket:1:1

counter=$O/tests/cluster/support/counter
check_equal "a program that sees no device is told why" $'snucl: no devices: node0 is draining\n0' \
	"$(must snuclrun -n 1 sh -c "snuclctl drain node0 && '$counter'" 2>&1)"
check_match "also where there is no cluster" '^snucl: no devices: snucld is not running' \
	"$(SNUCL_SOCKET=$SCRATCH/none must snuclrun "$counter" 2>&1)"
check_equal "unless SNUCL_LOG is 0" 0 "$(SNUCL_LOG=0 SNUCL_SOCKET=$SCRATCH/none must snuclrun "$counter" 2>&1)"

mkdir "$SCRATCH/empty" "$TMPDIR/run"
output=$(OCL_ICD_VENDORS=$SCRATCH/empty TMPDIR=$TMPDIR/run snuclrun -n 3 echo ran 2>&1)
check_equal "a missing driver fails the run" 125 $?
check_match "with the cause and the fix" '^snuclrun: no OpenCL driver .*install' "$output"
check_equal "in one line" 1 "$(wc -l <<<"$output")"
check "and leaves nothing" nothing_left

start_run "$O/tests/support/programs/holder" node1
check "the search for a run's processes finds them" test "$(run_processes | wc -l)" -ge 6
stop run TERM
check_equal "SIGTERM is passed on" 143 $?
check "nothing is left when it returns" nothing_left

start_run "$O/tests/support/programs/holder" node1
stop run KILL
check "nothing stays after SIGKILL" eventually nothing_left

start_run "$O/tests/support/programs/holder" node1
kill -KILL "$(pgrep -P "${pid_of[run]}" -x snucl-keeper)"
stop run 0
check "nor after its keeper is killed" eventually nothing_left

# With job control the run has a process group, as at a terminal.
set -m
start_run "$O/tests/support/programs/holder" node1
set +m
kill -TSTP -- "-${pid_of[run]}"
stopped() {
	[[ $(pgrep -g "${pid_of[run]}" -r T | wc -l) == 2 ]]
}
check "Ctrl-Z stops it and the command" eventually stopped
check "but not the cluster" env SNUCL_SOCKET="$(echo "$TMPDIR"/run/*/snucld.sock)" snuclctl
kill -CONT -- "-${pid_of[run]}"
kill -INT -- "-${pid_of[run]}"
stop run 0
check_equal "Ctrl-C ends it" 130 $?
check "and leaves nothing" nothing_left
