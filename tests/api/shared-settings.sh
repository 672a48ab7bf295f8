#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Shared memory on a joined device, on a device without it, and in the manual's example.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/api/support/joined.sh
. "$TOP/tests/api/support/joined.sh"

list=$O/examples/list/list

check_equal "three devices build one list" '1 2 4 8' \
	"$(must snuclrun -n 3 "$list" | cut -d ' ' -f 2 | xargs)"
check "several writers of a page match the model when launches split" \
	env SNUCL_SPLIT=always SNUCL_STATS=1 snuclrun -n 3 --as-one "$O/tests/api/shared-model" 4
check_match "and they did" '^(snucl: +)?dealt +[0-9]+ +[1-9]' "$(grep dealt "$SCRATCH/check.out")"
check "pointers are followed on a joined device" \
	env SNUCL_SPLIT=always snuclrun -n 3 --as-one --stats "$O/tests/api/shared-pointers"
check_split mirror 92 91
check_split scatter 60 60
check_split askew 30 0
check_split astray 1 0

check_match "the platform names USM too, for DPC++" 'PLATFORM_EXTENSIONS .*unified_shared_memory' \
	"$(must snuclrun -n 1 clinfo --raw)"

nodes "$(stand_in discrete)"
check_match "another make of GPU reports no shared memory" 'CL_DEVICE_SVM_CAPABILITIES *$' \
	"$(must snuclrun "${HOSTS[@]}" clinfo --raw | grep SVM_CAP)"
check_equal "nor does its platform" '' "$(must snuclrun "${HOSTS[@]}" clinfo --raw | grep unified_shared)"
check_match "and allocates none" 'no device has fine-grained' "$(snuclrun "${HOSTS[@]}" "$list" 2>&1)"
nodes "$(stand_in discrete)" ''
check_match "nor does a joined device that has such a member" 'no device has fine-grained' \
	"$(SNUCL_DEVICES=all snuclrun "${HOSTS[@]}" --as-one "$list" 2>&1)"
