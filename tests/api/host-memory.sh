#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The variables that govern the application's copy of a buffer.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

api=$O/tests/api

# The lines of the last check that name the variable.
complaints() {
	grep -c SNUCL_HOST_CACHE "$SCRATCH/check.out"
}

check "protected memory can be shared" \
	env SNUCL_HOST_MEMORY=shared snuclrun -n 3 "$api/tables" 'protected_*'

check "a cache of 0 keeps nothing that a worker holds" env SNUCL_HOST_CACHE=0 snuclrun -n 3 "$api/cache" 0
check_equal "and is a good value" 0 "$(complaints)"
check "the model holds with it" env SNUCL_HOST_CACHE=0 snuclrun -n 3 "$api/model" 40 4080

check "the default is 256 MiB" env -u SNUCL_HOST_CACHE snuclrun -n 3 "$api/cache" 256 'what_*fi*'
check "a bad value gives the default" env SNUCL_HOST_CACHE=8x snuclrun -n 3 "$api/cache" 256 'what_*fi*'
check_equal "and is named once" 1 "$(complaints)"
for value in -1 1.5 many 99999999999999999999; do
	check "maps work with a cache of $value" env SNUCL_HOST_CACHE=$value snuclrun -n 3 "$api/maps" of_a_buffer
	check_equal "which is named once" 1 "$(complaints)"
done
