# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
#
# Debian's clblast-tests, which check against a BLAS on the host. A case is one
# precision of a routine, and its digest is how many checks passed.

suite_prepare() {
	local routine

	need_packages clblast-tests
	# All three levels, reductions, solvers, batches and convolution.
	(($#)) || set -- axpy dot nrm2 amax swap gemv ger trsv gemm syrk omatcopy axpybatched im2col
	routines=("$@")
	for routine; do
		command -v "clblast_test_x$routine" >/dev/null || die "CLBlast has no test for $routine"
	done
}

suite_identity() {
	stat -c '%s %Y' "$(command -v clblast_test_xaxpy)"
}

suite_units() {
	printf '%s\n' "${routines[@]}"
}

suite_run() {
	local line name='' passed=0 verdict=fail

	launch "clblast_test_x$1" -q
	while read -r line; do
		case $line in
		*'Starting tests for the '*) name=${line#*\'} name=$1/${name%%\'*} ;;
		*'All tests skipped'*) result "$name" skip ;;
		*' test(s) passed') passed=${line%% *} ;;
		'0 test(s) failed') result "$name" "pass $passed" ;;
		*' test(s) failed') result "$name" fail ;;
		esac
	done < <(sed 's/\x1b\[[0-9;]*m//g' "$log")
	((status)) || verdict=pass
	result "$1" "$(unless_killed "$verdict")"
}
