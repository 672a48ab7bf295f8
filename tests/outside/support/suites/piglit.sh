# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
#
# piglit's cl profile, run without its Python runner. Each subtest is a case.

suite_prepare() {
	(($# == 0)) || die "piglit takes no arguments; choose tests with --only"
	need_packages piglit
	piglit=$(echo /usr/lib/*/piglit)
	[[ -f $piglit/tests/cl.xml.gz ]] || die "piglit's cl profile is not installed"
}

suite_identity() {
	stat -c '%s %Y' "$piglit/tests/cl.xml.gz"
}

# Units are named api/NAME, custom/NAME and so on for programs, and by their paths for kernels.
suite_units() {
	gzip -dc "$piglit/tests/cl.xml.gz" | grep -o "value=\"\\[\\?'[^']*'" | cut -d "'" -f 2 |
		sed -E 's,^cl-([a-z]*)-,\1/,' | sort -u
}

suite_run() {
	local name verdict
	local -A seen=()

	export PIGLIT_SOURCE_DIR=$piglit
	# Left alone, each test repeats itself on every device.
	export SNUCL_DEVICES=${SNUCL_DEVICES:-node1}
	if [[ -f $piglit/$1 ]]; then
		launch "$piglit/bin/cl-program-tester" "$piglit/$1"
	else
		launch "$piglit/bin/cl-${1/\//-}"
	fi
	while IFS=$'\t' read -r name verdict; do
		seen[$name]=$((${seen[$name]-0} + 1))
		result "$1: $name #${seen[$name]}" "${verdict/warn/pass}"
	done < <(sed -n 's/^PIGLIT: {"subtest": {"\(.\+\)" *: "\([a-z]*\)"}}$/\1\t\2/p' "$log")
	verdict=$(sed -n 's/^PIGLIT: {"result": "\([a-z]*\)" *}$/\1/p' "$log" | tail -n 1)
	verdict=${verdict/warn/pass}
	result "$1" "$(unless_killed "${verdict:-fail}")"
}
