#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The benchmark's part as-one: its programs are right, and it notices a suite's wrong result.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

works=$O/tests/bench/works

check "its works are right when split" env SNUCL_SPLIT=always snuclrun -n 2 --as-one -- \
	"$works" cpu one gemm=1 stencil=1 compute=1 scatter=1 histogram=1 tiny=5 repeated=5

# suite LINE...: with | for a tab.
suite() {
	printf '%s\n' "$@" | tr '|' '\t' >"$SCRATCH/suite"
	"$TOP/scripts/bench" --no-build --rounds 2 --only 'Gbit' --suite "$SCRATCH/suite" as-one
}

# Every run after the first reads other sums.
check_fails "a suite's other result fails the run" 'drifts read other bytes than on one node' suite \
	"steady|.|$works cpu one tiny=3" \
	"drifts|.|echo >>runs; $works cpu one tiny=\$(wc -l <runs)" \
	"silent|.|$works cpu one tiny=3|^verified" \
	"idle|.|true"
output=$(<"$SCRATCH/check.out")
check_match "a program that is right has its speed-up" '^\| steady +\| [0-9.]+ ' "$output"
check_match "a pattern must be matched" "silent did not print '\^verified'" "$output"
check_match "a program must use OpenCL" 'idle made no blocking call' "$output"
check_fails "a bad line is named" 'suite:2: not NAME, FOLDER, COMMAND' suite '# none' 'name folder command'
check_fails "so is a missing folder" 'suite:1: there is no folder' suite 'name|missing|true'
