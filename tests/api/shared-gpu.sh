#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Shared memory in slabs, on a stand-in driver that has the SVM of NVIDIA's.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/api/support/joined.sh
. "$TOP/tests/api/support/joined.sh"

api=$O/tests/api
gpu=$(stand_in own_svm)
export SNUCL_DEVICES=all

nodes "$gpu" "$gpu" "$gpu"
for name in shared shared-blocks shared-pointers shared-pages; do
	check "$name passes on three GPUs" snuclrun "${HOSTS[@]}" "$api/$name"
done

nodes "$gpu" '' "$gpu"
check "several writers of a page match the model beside a CPU" snuclrun "${HOSTS[@]}" "$api/shared-model" 3
check "and as one device" snuclrun "${HOSTS[@]}" --as-one --stats "$api/shared-model" 3
check_match "whose launches split" '^(snucl: +)?dealt +[0-9]+ +[1-9]' "$(grep dealt "$SCRATCH/check.out")"
check "so do those without a local size" snuclrun "${HOSTS[@]}" --as-one --stats "$api/shared-blocks" '*local_size'
check_split add 1 1

nodes "$gpu STAND_IN_SVM=small" '' ''
check "a GPU may run out of memory" env STAND_IN_SVM=small snuclrun "${HOSTS[@]}" "$api/shared-blocks" '*no_room*'

for mode in deaf stuck; do
	nodes "$gpu STAND_IN_SVM=$mode"
	check_match "a driver that is $mode reports no shared memory" 'no device has fine-grained' \
		"$(snuclrun "${HOSTS[@]}" "$O/examples/list/list" 2>&1)"
done
nodes '' "$gpu STAND_IN_SVM=deaf" ''
check "it still takes buffers over allocations" snuclrun "${HOSTS[@]}" "$api/shared" 'a_buffer_over_*'
