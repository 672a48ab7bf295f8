#!/bin/bash
# SPDX-License-Identifier: MIT
#
# scripts/test and .ci/run, on a tree of a few tests that is spoiled in one way at a time.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../../support/check.sh"

readonly TREE=$SCRATCH/tree

# script PATH LINE...
script() {
	printf '%s\n' '#!/bin/bash' "${@:2}" | install -D /dev/stdin "$TREE/$1"
}

# test_script NAME HEADER LINE...
test_script() {
	script "tests/$1.sh" "# $2" ". '$TREE/tests/support/check.sh'" "${@:3}"
}

# Five checks that pass, in three tests, and three tests that are left out. Here make
# "compiles" a program by copying it, and the lab runs its command on this machine.
make_tree() {
	rm -rf "$TREE"
	mkdir "$TREE"
	(cd "$TOP" && must cp --parents .ci/run scripts/{test,lib/common.sh} tests/support/check.sh "$TREE")
	script scripts/lib/packages.sh 'need_packages() { :; }'
	script scripts/lint
	# shellcheck disable=SC2016
	script scripts/lab 'while [[ $1 != lab-suite ]]; do shift; done' \
		"LAB_NODES=0 exec '$TOP/scripts/lab.d/bin/lab-suite' \"\${@:2}\""
	# shellcheck disable=SC2016
	printf '%s\n' 'TESTS := $(O)/tests/unit/program' 'tests: $(TESTS)' '$(O)/%: %.c' \
		'	install -D $< $@' >"$TREE/Makefile"
	script tests/unit/program.c 'printf "%s\n" 1..2 "ok 1 - one" "ok 2 - two"'
	test_script cluster/host '' 'check one true' 'check two true'
	test_script cluster/slow 'ci: slow' 'check one true'
	test_script outside/long 'full: long' 'check one true'
	test_script kernel/guest $'lab: -k 1\n# lab-full: -k 2' 'check one true'
}

# run COMMAND...: prints its status and its last line. All of its output is kept in $SCRATCH/out.
run() {
	O=$TREE/build XDG_CACHE_HOME=$SCRATCH/cache "$TREE/$1" "${@:2}" >"$SCRATCH/out" 2>&1
	echo "$?: $(tail -n 1 "$SCRATCH/out")"
}

# spoiled DESCRIPTION PATTERN [OPTION]...: scripts/test fails and says why. The tree is then mended.
spoiled() {
	check_match "$1 fails the run" '^[12]: ' "$(run scripts/test "${@:3}")"
	check_match "and is named" "$2" "$(<"$SCRATCH/out")"
	make_tree
}

make_tree
check_equal "what is left out counts as skipped" '0: 5 passed, 0 failed, 3 skipped' "$(run scripts/test)"
check_equal "--ci leaves out less" '0: 6 passed, 0 failed, 2 skipped' "$(run scripts/test --ci)"
check_equal "--full nothing" '0: 8 passed, 0 failed, 0 skipped' "$(run scripts/test --full)"
check_equal "a filter narrows both counts" '0: 2 passed, 0 failed, 1 skipped' "$(run scripts/test cluster/)"
test_script cluster/hostile '' 'check one false'
check_equal "a filter can name the end" '0: 2 passed, 0 failed, 0 skipped' "$(run scripts/test 'host$')"
spoiled "a failed check" '^failed: cluster/hostile$'
spoiled "a filter that matches only what is left out" 'no test of this run matches' outside/
test_script cluster/partial '' 'skip one "no reason"'
check_equal "a skipped check is no pass" '0: 5 passed, 0 failed, 4 skipped' "$(run scripts/test)"
test_script cluster/partial '' 'check one printf "%s\n" 1..1 "not ok 1 # SKIP one"'
check_equal "nor is one in a script's program" '0: 5 passed, 0 failed, 4 skipped' "$(run scripts/test)"

chmod -x "$TREE/tests/cluster/host.sh"
spoiled "a lost execute bit" 'FAIL cluster/host +is not executable'
chmod -x "$TREE/tests/outside/long.sh"
spoiled "a lost execute bit of a test that is left out" 'FAIL outside/long +is not executable'
chmod -x "$TREE/tests/kernel/guest.sh"
spoiled "a lost execute bit, under --list," 'FAIL kernel/guest +is not executable' --list

# shellcheck disable=SC2016
echo '$(if $(filter names,$(MAKECMDGOALS)),$(error no listing))' >>"$TREE/Makefile"
spoiled "a failed listing of the programs" 'make cannot list'
script bin/find "$(command -v find) \"\$@\" | grep -v cluster" 'exit 1'
PATH=$TREE/bin:$PATH spoiled "a failed listing of the sources" 'cannot list tests/'

cp "$TREE"/tests/unit/{program,forgotten}.c
spoiled "a source that is not built" 'FAIL unit/forgotten +is not built'
cp "$TREE"/tests/unit/{program,stale}.c
install -D "$TREE/tests/unit/stale.c" "$TREE/build/tests/unit/stale"
spoiled "a program that make no longer builds" 'FAIL unit/stale +is not built'
script tests/cluster/host/part.c
spoiled "a script's program that is not built" 'FAIL cluster/host/part +is not built'

test_script cluster/idle ''
spoiled "a script that checks nothing" 'FAIL cluster/idle .*checked nothing'
script tests/unit/program.c 'echo 1..0'
spoiled "a program that checks nothing" 'FAIL unit/program .*checked nothing'
script tests/unit/program.c 'printf "%s\n" 1..3 "ok 1 - one"'
spoiled "a program that exits with 0 halfway" 'FAIL unit/program .*ended before 2 of its cases'
test_script cluster/filtered '' 'check one echo 1..0'
spoiled "a script's program that checks nothing" 'no case ran in'
test_script cluster/crash '' 'check one true' 'exit 3'
spoiled "a nonzero status after good checks" 'FAIL cluster/crash .*ended with status 3'
test_script cluster/hang 'timeout: 1' 'exec sleep 600'
spoiled "a hang" 'FAIL cluster/hang .*timed out'
# shellcheck disable=SC2016
test_script cluster/piped '' 'check_equal one x "$(must sh -c "echo x; exit 9" | cat)"'
spoiled "the right output from a command that fails" 'status 9 from: sh'
test_script cluster/last '' 'check one true' 'must false' true
spoiled "a failed step after the last check" 'status 1 from: false'

# after PATTERN LINES: what follows the first such line of the last run.
after() {
	grep -m 1 -A "$2" -E "$1" "$SCRATCH/out" | tail -n +2
}

# shellcheck disable=SC2016
skips='for i in {1..300}; do skip "$i" reason; done'
test_script cluster/noisy '' "$skips" 'echo aside' 'check_equal sum 4 5' "$skips"
: "$(run scripts/test)"
check_equal "a failure comes first under its test, and no skip does" \
	"$(printf '     | %s\n' 'not ok - sum' '#   expected: 4' '#   got: 5' aside)" "$(after '^FAIL' 5 | grep '^ ')"
check_equal "the end repeats it" "$(printf '! %s\n' 'cluster/noisy: sum' '    expected: 4' '    got: 5' '    aside')" \
	"$(after '^failed:' 4)"
test_script cluster/nested 'ci: nested' "$skips" "check inner '$TREE/scripts/test' --no-build noisy" "$skips"
: "$(run scripts/test --ci nested)"
check_match "also from a run within the run" '^! +got: 5$' "$(after '^failed:' 15)"
test_script cluster/noisy '' 'check long sh -c "seq 500; false"' 'check late false' 'echo dying' 'exit 3'
test_script cluster/crash '' 'echo last words' 'exit 3'
: "$(run scripts/test)"
check_equal "a long failure leaves room for the others" \
	"$(printf '! cluster/%s\n' 'crash: ended with status 3' 'noisy: long' 'noisy: late')" "$(grep '^! [^ ]' "$SCRATCH/out")"
check_match "a test that dies has its last lines" '^! +last words$' "$(<"$SCRATCH/out")"
test_script cluster/crash '' 'seq 9' 'echo last words' 'exit 3'
test_script cluster/noisy '' 'fail '{1..4}
: "$(run scripts/test)"
check_match "short failures leave it their room" '^! +last words$' "$(<"$SCRATCH/out")"
test_script cluster/noisy '' 'check '{1..40}' false'
: "$(run scripts/test)"
check_equal "forty failures take 15 lines" 15 "$(grep -c '^! ' "$SCRATCH/out")"
make_tree

test_script kernel/astray '' ": >'$SCRATCH/ran'" 'check one true'
spoiled "a guest's script that has lost its lab line" 'FAIL kernel/astray +needs'
check "and does not run here" test ! -e "$SCRATCH/ran"
script scripts/lab 'exit 0'
spoiled "a lab that runs nothing" 'FAIL kernel/guest -k 1 .*status 125'

check_equal ".ci/run adds the lint to --ci" '0: 7 passed, 0 failed, 2 skipped' "$(run .ci/run)"
script scripts/lint 'echo untidy >&2' 'exit 1'
check_equal "it counts a failed lint, and still tests" '1: 6 passed, 1 failed, 2 skipped' "$(run .ci/run)"
check_match "and ends with its complaint" '^! untidy$' "$(tail -n 3 "$SCRATCH/out")"
test_script cluster/bad '' 'check one false'
check_equal "beside a failed check" '1: 6 passed, 2 failed, 2 skipped' "$(run .ci/run)"
make_tree
echo 'tests: missing' >>"$TREE/Makefile"
check_equal "and a failed build" '1: 1 passed, 1 failed, 0 skipped' "$(run .ci/run)"
