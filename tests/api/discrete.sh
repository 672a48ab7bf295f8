#!/bin/bash
# SPDX-License-Identifier: MIT
#
# A worker's paths for a GPU: staging, spare buffers, commands without events, and workarounds.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

api=$O/tests/api
# One library under two names is one driver.
ln -s "$api/discrete.so" "$SCRATCH/again.so"
export OCL_ICD_VENDORS=$SCRATCH/none OCL_ICD_FILENAMES=$api/discrete.so:$SCRATCH/again.so
export POCL_DEVICES='pthread pthread pthread'

check_equal "drivers are found through OCL_ICD_FILENAMES, each once" 3 \
	"$(must snuclrun -n 3 snuclctl | grep -c ' gpu[0-9] ')"
# shellcheck disable=SC2016
check_match "the loader's folder ends in a slash, for those that add none" '/$' \
	"$(must snuclrun -n 1 sh -c 'echo "$OCL_ICD_VENDORS"')"
check "the model holds" snuclrun -n 3 "$api/model" 60 2000
check "also among the devices of one node" snuclrun -n 1 --local "$api/model" 20 3000
for name in events programs; do
	check "$name work" snuclrun -n 3 "$api/$name"
done
