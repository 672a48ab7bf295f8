#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Source is compiled once for each kind of device. PoCL's compiler is counted by
# the warning that it reports on standard error each time that it runs.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
cd "$SCRATCH" || exit

export SNUCL_CACHE_DIR=$SCRATCH/cache SNUCL_SHARE_BUILDS=1 POCL_KERNEL_CACHE=0
export POCL_CACHE_DIR=$SCRATCH/pocl
source='#include "word.h"
kernel void k(global uint *out) { 1 == 1; *out = WORD + MORE; }'

# builder NODES OPTIONS [apart]
builder() {
	snuclrun -n "$1" -- "$O/tests/cluster/support/builder" "$source" "${@:2}" >out 2>err
}

# The same, but prints the number of compilations, of logs with the warning, and of each word.
# Two compilers may splice their lines, so words are counted.
build() {
	must builder "$@"
	echo "$(grep -o ' generated' err | wc -l) $(grep -c '^log:.*unused' out)" \
		"$(sed -n 's/^word: //p' out | uniq -c | xargs)"
}

echo '#define WORD 40' >word.h
check_equal "8 equal nodes compile once, and all have the log" "1 8 8 42" "$(build 8 -DMORE=2)"
check_equal "the next job compiles nothing" "0 2 2 42" "$(build 2 -DMORE=2)"
check_equal "other options compile again" "1 2 2 43" "$(build 2 -DMORE=3)"
check_equal "a context and a thread for each device compile once" "1 3 3 44" "$(build 3 -DMORE=4 apart)"
echo '#define WORD 50' >word.h
check_equal "so does a changed header" "1 2 2 52" "$(build 2 -DMORE=2)"
must truncate -s -1 cache/programs/*
check_equal "and a torn cache" "1 2 2 52" "$(build 2 -DMORE=2)"
check_equal "PoCL's nodes otherwise compile for themselves" "2 2 2 52" \
	"$(SNUCL_SHARE_BUILDS='' build 2 -DMORE=2)"
builder 2 ''
check_equal "a program with an error does not build" 1 $?
check_equal "every device reports a failure" 2 "$(grep -c "undeclared identifier 'MORE'" out)"

# The build for parts prints no warning.
export SNUCL_AS_ONE=1
check_equal "the members of a joined device compile once" "1 1 1 55" "$(build 3 -DMORE=5)"
check_equal "and in the next job not at all" "0 1 1 55" "$(build 2 -DMORE=5)"
check_equal "or else warn once each" "2 1 1 55" "$(SNUCL_SHARE_BUILDS='' build 2 -DMORE=5)"

# cached SHARE-BUILDS: how many programs and analyses a fresh cache gets.
cached() {
	SNUCL_SHARE_BUILDS=$1 SNUCL_CACHE_DIR=$SCRATCH/fresh$1 must builder 2 -DMORE=6
	find "fresh$1/programs" -type f | wc -l
}
check_equal "but the small build for parts is kept all the same" $(($(cached 0) + 1)) "$(cached '')"
