#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Random kernels of every class, in random sequences of commands: a joined device must give
# the bytes that one ordinary device does, and split just the launches that it may.
#
#   tests/api/split.sh [PROGRAMS [FIRST-SEED [SEQUENCES]]]
#
# With arguments, every program also runs from a program file.
# timeout: 600
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
cd "$SCRATCH" || exit

readonly PROGRAMS=${1:-1} FIRST_SEED=${2:-1} SEQUENCES=${3:-6}
readonly SPLIT=$O/tests/api/support/split

# One compilation of a kernel then serves every local size.
export POCL_WORK_GROUP_SPECIALIZATION=${POCL_WORK_GROUP_SPECIALIZATION:-0}
# A kernel whose analysis ran out of time would run whole.
export SNUCL_COMPILER_TIMEOUT_MS=250000

# compare MODE MEMBERS [FILE]: with random shares, but under auto with measured ones.
compare() {
	local mode=$1 members=$2 shares='' some='[1-9][0-9]*' i output
	shift 2

	for ((i = 0; i < members; i++)); do
		shares+=$((1 + RANDOM % 3 * (RANDOM % 12))),
	done
	[[ $mode != auto ]] || shares='' some='[0-9]+'
	output=$(SNUCL_SPLIT=$mode SNUCL_SHARES=$shares must snuclrun -n "$members" --as-one \
		"$SPLIT" compare "$seed" "$SEQUENCES" record "$@" 2>&1)
	# Any other line, such as a difference that check has found, fails it.
	check_match "seed $seed, ${1:-source}, $mode on $members members${shares:+ with shares ${shares%,}}" \
		"^$some of [0-9]+ launches split, [1-9][0-9]* bytes equal\$" "$output"
}

for ((seed = FIRST_SEED; seed < FIRST_SEED + PROGRAMS; seed++)); do
	RANDOM=$seed
	check "seed $seed runs on one device" snuclrun -n 1 "$SPLIT" record "$seed" "$SEQUENCES" record
	compare always 3
	compare always $((2 + seed % 2 * 2))
	compare check 3
	compare auto 3

	must "$SPLIT" source "$seed" >program.cl
	must snuclc --emit spirv -o program.spv program.cl
	compare always 2 program.spv
	if (($#)); then
		must snuclc --target spir,spirv -o program.bin program.cl
		compare always 3 program.bin
	fi
done
