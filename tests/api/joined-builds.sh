#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Each way to a kernel on a joined device, and kernels whose groups wait for each other.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/api/support/joined.sh
. "$TOP/tests/api/support/joined.sh"

check "programs are built and linked" snuclrun -n 2 --as-one --stats "$JOINED/routes"
check_split built 2 1
check_split linked 1 1
check_whole meddling 'defines, undefines or tests'
check_whole to_get_work_dim 'other kernels'

check "shared builds are right" env SNUCL_SHARE_BUILDS=1 SNUCL_CACHE_DIR="$SCRATCH/cache" \
	snuclrun -n 2 --as-one --stats "$JOINED/routes" 'source*'
check_split built 2 1

check "a barrier across all members' units is refused" snuclrun -n 2 --cores 1 --as-one "$JOINED/barrier" 'sum*'
check_match "with the setting that helps" 'all_at_once .*SNUCL_AS_ONE_UNITS=member' "$(<"$SCRATCH/check.out")"
check "and it does help" env SNUCL_AS_ONE_UNITS=member snuclrun -n 2 --cores 1 --as-one "$JOINED/barrier" 'member*'
