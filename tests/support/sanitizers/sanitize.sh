# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Runs the host's tests on a sanitized build. Include this after check.sh.
# SANITIZE_ONLY holds filters that choose among them.

readonly REPORTS=$SCRATCH/reports
readonly RUNNER=("$TOP/scripts/test" --no-build "${TEST_SCOPE:---full}")

# Every process writes a file of its own, since a worker's standard error may lead anywhere, and
# nobody sees its status. Root's workers run as another user.
collect_reports() {
	local common="log_path=$REPORTS/report:log_exe_name=1:handle_abort=1:allocator_may_return_null=1"

	chmod 711 "$SCRATCH"
	mkdir -m 1777 "$REPORTS"
	ln -sfn "$REPORTS" "$O/new-reports"
	export ASAN_OPTIONS=$common:detect_stack_use_after_return=1 UBSAN_OPTIONS=$common:print_stacktrace=1
	export LSAN_OPTIONS=print_suppressions=0 TSAN_OPTIONS=$common:die_after_fork=0
	export ASAN_SYMBOLIZER_PATH=/usr/bin/llvm-symbolizer-15
	TSAN_OPTIONS+=:external_symbolizer_path=$ASAN_SYMBOLIZER_PATH
}

# PoCL 3.1 loses four bytes for each image of a buffer. An object that we leaked would be larger.
is_drivers_leak() {
	grep -qx 'SUMMARY: AddressSanitizer: 4 byte(s) leaked in 1 allocation(s).' "$1" &&
		grep -q '#1 .*/libpocl' "$1"
}

# The leak check runs in a tracer of its own. If the process is killed under it, the tracer misses
# the threads and says so, or dies itself between making the file and writing to it.
is_killed_check() {
	! grep -qvE -e '^==.*==Unable to get registers from thread [0-9]+\.$' \
		-e '^==.*==Running thread [0-9]+ was not suspended\. False leaks are possible\.$' "$1"
}

# judge TEST
judge() {
	local report kept=$O/reports/${1//\//_} found=() crashes=0

	check "$1 passes" "${RUNNER[@]}" "$1\$"
	sed -n -E "s,^ +\| (skip - |(not )?ok [0-9]+ # SKIP ),skip - $1: ,p" "$SCRATCH/check.out"
	rm -rf "$kept"
	for report in "$REPORTS"/*; do
		[[ -e $report ]] || continue
		if [[ $(sort -u "$report") == 'SUMMARY: a kernel crashed' ]]; then
			crashes=$((crashes + 1))
		elif ! is_drivers_leak "$report" && ! is_killed_check "$report"; then
			install -D -m 644 -t "$kept" "$report"
			found+=("$kept/${report##*/}")
		fi
		rm "$report"
	done
	if ((${#found[@]})); then
		fail "$1 leaves no report" "$(grep -h SUMMARY "${found[@]}" | sort | uniq -c)" \
			"the first of ${#found[@]} is ${found[0]}:" "$(head -n 60 "${found[0]}")"
	else
		pass "$1 leaves no report"
	fi
	[[ $1 != api/loss ]] || check "the reports of its crashed workers arrive" test "$crashes" -gt 0
}

# Prints why test $1 cannot run under the sanitizers $2. Any other test does.
obstacle() {
	case $1 in
	api/counts) echo "it replaces the functions of libc that sanitizers watch" ;;
	api/settings | api/shared-settings | bench/as-one | cluster/cross | cluster/install | outside/*) echo "it runs programs that have no sanitizer" ;;
	kernel/* | *' '*) echo "it needs the module" ;;
	bench/idle) [[ $2 != thread ]] || echo "ThreadSanitizer has a thread that wakes by itself" ;;
	api/shared* | cluster/breaks*) [[ $2 != thread ]] || echo "ThreadSanitizer keeps the addresses of shared memory for itself" ;;
	esac
}

# sanitize FOLDER SANITIZERS
sanitize() {
	local listing names name filters reason

	read -ra filters <<<"${SANITIZE_ONLY-}"
	O=$O/$1
	PATH=$O/bin:$PATH
	make -s -C "$TOP" -j"$(nproc)" O="$O" CC=clang-15 SANITIZE="$2" tests || exit
	collect_reports
	export FUZZ_ROUNDS=${FUZZ_ROUNDS:-300}
	listing=$(must "${RUNNER[@]}" --list "${filters[@]}")
	check_match "the tests are listed" . "$listing"
	[[ $listing ]] || return
	mapfile -t names <<<"$listing"
	for name in "${names[@]}"; do
		case $name in
		# These bring their own sanitizers, or run nothing that is compiled.
		fuzz/asan | fuzz/tsan | fuzz/parsers | unit/scripts/*) continue ;;
		esac
		reason=$(obstacle "$name" "$2")
		if [[ $reason ]]; then
			skip "$name with $2" "$reason"
		else
			judge "$name"
		fi
	done
}
