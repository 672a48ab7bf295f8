#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What SNUCL_LOG says of the analysis, and what the cache of surveys and analyses must not outlive.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
cd "$SCRATCH" || exit

export SNUCL_CACHE_DIR=$SCRATCH/cache SNUCL_LOG=1
# PoCL 3.1 leaks the options of each build that has POCL_EXTRA_BUILD_FLAGS.
export LSAN_OPTIONS=detect_leaks=0

# said SOURCE OPTIONS
said() {
	snuclrun -n 2 -- "$O/tests/cluster/support/builder" "$1" "$2" >log 2>&1 || cat log
	sed -n 's/^snucl: analysis: //p' log
}

source='kernel void k(global int *a) {
#if LEAK
	*a = (long)a;
#endif
}'
check_equal "a bounded kernel has nothing to say" "" "$(said "$source" '')"
check_equal "a driver's options from its environment count, despite the cache" \
	"argument a of kernel k counts as a whole: its address is turned into an integer (line 3)" \
	"$(POCL_EXTRA_BUILD_FLAGS=-DLEAK said "$source" '')"
whole="every argument in the program with kernel k counts as a whole"
check_match "a missing snuclc is named" "^$whole: snuclc is not installed" \
	"$(SNUCL_COMPILER='' said "$source" '')"

echo >outside.h
check_equal "a header that only the driver's options name is not trusted" \
	"$whole: it reads $SCRATCH/outside.h, which was not sent to the driver" \
	"$(POCL_EXTRA_BUILD_FLAGS="-DHEADER=<$SCRATCH/outside.h>" said $'#include HEADER\n'"$source" '')"
