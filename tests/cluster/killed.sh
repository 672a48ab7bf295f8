#!/bin/bash
# SPDX-License-Identifier: MIT
#
# An application that is killed leaves no worker behind, with no module.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/debian-programs.sh
. "$TOP/tests/support/debian-programs.sh"

# snuclrun ends all workers when it exits, so the checks must run inside it.
if [[ -z ${KILLED_TEST-} ]]; then
	share_cache_with_guests
	KILLED_TEST=$SCRATCH snuclrun -n 2 -- "$0"
	exit
fi

# Workers inherit the environment, which tells ours from any others on this machine.
workers() {
	local pid

	for pid in $(pgrep -x snucl-worker); do
		! grep -qszxF "KILLED_TEST=$KILLED_TEST" "/proc/$pid/environ" || echo "$pid"
	done
}

no_workers() {
	[[ -z $(workers) ]]
}

"$O/tests/support/programs/victim" hold >"$SCRATCH/hold" 2>&1 &
job=$!
check "a job reaches its endless kernel" eventually grep holding "$SCRATCH/hold"
check_equal "it has a worker on each node" 2 "$(workers | wc -l)"
kill -KILL "$job"
wait "$job" 2>/dev/null
check "killed, it leaves none" eventually no_workers

for seed in {0..20}; do
	point=$("$O/tests/support/programs/victim" "$seed" 2>&1)
	check_equal "seed $seed kills it $point" 137 $?
	check "seed $seed leaves no worker" eventually no_workers
done
check "the cluster still works" "$O/tests/support/programs/mover" 1
