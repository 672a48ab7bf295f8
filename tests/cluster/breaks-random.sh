#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: breaks-random.sh [FIRST_SEED [BLOCKS]]
#
# Blocks of 100 seeded random breaks at the default timeout, ten by default, side by side. Each has
# a cluster and three jobs of its own, and can be run again by its seed.
#
# full: it waits for a thousand breaks to heal
# timeout: 7200
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

if [[ ${1-} != inside && ${2-10} != 1 ]]; then
	for ((seed = ${1-1}; seed < ${1-1} + ${2-10}; seed++)); do
		"$0" "$seed" 1 &
		blocks+=($!)
	done
	for block in "${blocks[@]}"; do
		wait "$block" || check_failures=1
	done
	exit
fi

readonly TIMEOUT=10
# shellcheck source=tests/cluster/support/namespaces.sh
. "$TOP/tests/cluster/support/namespaces.sh"
# shellcheck source=tests/support/breaks.sh
. "$TOP/tests/support/breaks.sh"

prepare_firewall || exit
begin_marathons
must go_on 12
check "seed $2: the jobs survive 100 breaks" random_breaks "$2" 100
end_marathons "seed $2"
recovers "seed $2"
