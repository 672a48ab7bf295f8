#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Watched pages on the debug kernel: their own tests and the fuzzer, and then processes that are
# killed amid faults while the module's allocations and copies fail. The lab itself fails on any
# report by the kernel. SNUCL_STRESS_SEED makes the run another.
#
# lab-full: --debug -n 1 -m 1536 --no-daemon
# alone: it injects faults
# timeout: 3600
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

readonly SEED=${SNUCL_STRESS_SEED:-1} NODE=$TOP/tests/kernel/support/stress-node
readonly SUPPORT=$O/tests/kernel/support

run_cmocka "$SUPPORT/pages"
check "random ioctls leave nothing" "$O/tests/fuzz/support/ioctls" "$SEED" 3900

"$NODE" prepare || exit
for rate in 0 4 40; do
	must "$NODE" inject $rate $rate $rate
	check "10 processes are killed amid faults, with $rate failures in 400" \
		"$SUPPORT/pages-churn" $((SEED * 1000 + rate * 10)) 10
	sed 's/^/# /' "$SCRATCH/check.out"
done
must "$NODE" inject 0 0 0

injected=$("$NODE" injected | xargs)
echo "# failures injected into slabs, pages and copies: $injected"
check_match "each kind was injected" '^([1-9][0-9]* ?){3}$' "$injected"
check "the module holds nothing" eventually "$NODE" holds_nothing
check "it reloads" "$NODE" reload
check "kmemleak finds no leak" "$NODE" has_no_leak
check "lockdep was on to the end" grep -q 'debug_locks: *1' /proc/lockdep_stats
