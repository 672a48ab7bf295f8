# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
#
# PyOpenCL's own tests. A unit is a test function, and a case is one set of its parameters.

# Debian's PyOpenCL belongs to Debian's Python, whatever else is on the PATH.
PYTEST=(env PYOPENCL_TEST=0:0 PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3 -m pytest -p no:cacheprovider)

suite_prepare() {
	[[ $# == 1 && -f $1/test_wrapper.py ]] || die "pyopencl needs the test folder of PyOpenCL's source"
	need_packages python3-pyopencl python3-pytest python3-mako
	tests=$(realpath "$1")
}

suite_identity() {
	cat "$tests"/*.py
	/usr/bin/python3 -c 'import pyopencl; print(pyopencl.VERSION_TEXT)'
}

suite_units() {
	(cd "$tests" && "${PYTEST[@]}" --rootdir=. --collect-only -q) |
		sed -n 's,^\(test_[a-z_]*\)\.py::\([A-Za-z0-9_]*\).*,\1/\2,p' | uniq
}

suite_run() {
	local outcome count=0

	# Some tests open files beside themselves. The two sides share no binaries.
	cp -r "$tests/." .
	export POCL_CACHE_DIR=${POCL_CACHE_DIR:-$CACHE/compare/pocl}
	XDG_CACHE_HOME=$PWD launch "${PYTEST[@]}" -v "${1%/*}.py::${1#*/}"
	# The parameters' names hold addresses and the platform's name, so number them instead.
	while read -r outcome; do
		case $outcome in
		PASSED | XPASS) outcome=pass ;;
		SKIPPED | XFAIL) outcome=skip ;;
		*) outcome=fail ;;
		esac
		count=$((count + 1))
		result "$1 #$count" "$outcome"
	done < <(sed -nE 's/^test_.*::.* (PASSED|XPASS|SKIPPED|XFAIL|FAILED|ERROR)\b.*%\]$/\1/p' "$log")
	outcome=$(unless_killed fail)
	[[ $outcome == fail && $count != 0 ]] || result "$1" "$outcome"
}
