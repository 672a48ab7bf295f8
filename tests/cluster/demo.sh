#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The demo's programs, across three nodes without the module.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

output=$(must snuclrun -n 3 -- "$O/examples/demo/render" "$SCRATCH/picture.png" 2>&1)
check_match "it uses three devices" 'drawn on device 2' "$output"
check_match "the picture equals the host's" "^all [0-9]+ pixels equal" "$output"
check_equal "a PNG is saved" PNG "$(head -c 4 "$SCRATCH/picture.png" | tail -c 3)"

heat=$O/examples/heat/heat
check_match "heat is right on one device" '^[1-9][0-9]* cells are hot, and all results equal' \
	"$(must snuclrun -n 1 -- "$heat" 256 10 2>&1)"
output=$(SNUCL_SPLIT=always must snuclrun -n 3 --as-one --stats -- "$heat" 256 10 2>&1)
check_match "and on three as one" '^[1-9][0-9]* cells are hot, and all results equal' "$output"
check_equal "where two kernels are split, and the third is not" 'diffuse 10 histogram 1 list_hot 0' \
	"$(awk '$2 ~ /^(diffuse|histogram|list_hot)$/ { print $2, $4 }' <<<"$output" | sort | xargs)"
check_fails "it refuses a side that its groups do not divide" 'multiple of 32' "$heat" 100
