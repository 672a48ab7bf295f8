#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The analysis reads a program as its driver does: two nodes give what one native device gives,
# whatever the macros, options, headers and overloads. It runs on the first driver that is
# registered. READINGS_SEED and READINGS_ROUNDS make it another run.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
cd "$SCRATCH" || exit

export SNUCL_CACHE_DIR=$SCRATCH/cache POCL_EXTRA_BUILD_FLAGS=-DFROM_OUTSIDE=3
# PoCL 3.1 leaks the options of each build that has POCL_EXTRA_BUILD_FLAGS.
export LSAN_OPTIONS=detect_leaks=0
reader=("$O/tests/cluster/support/reader" "${READINGS_SEED:-1}" "${READINGS_ROUNDS:-1}")

"${reader[@]}" >native 2>native.log || fail "the native run ends well" "$(<native.log)"
SNUCL_LOG=1 snuclrun -n 2 -- "${reader[@]}" >ours 2>ours.log || fail "ours does" "$(<ours.log)"
check_match "the driver builds some programs" = "$(<native)"
while IFS=$'\t' read -r expected found; do
	if [[ $expected == *'no build' ]]; then
		skip "${expected%%:*}" "the driver alone does not build it"
	else
		check_equal "${expected%%:*}" "$expected" "$found"
	fi
done < <(paste native ours)
check_equal "the analysis gave up nowhere" "" "$(grep -a 'analysis:' ours.log)"
