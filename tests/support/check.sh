# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
#
# For shell tests: each check prints one line, "ok", "not ok" or "skip". The
# script's status is nonzero if any failed. Also sets TOP, O and SCRATCH, a
# folder that is removed at exit.

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
O=$(realpath -m "${O:-$TOP/build}")
SCRATCH=$(mktemp -d)
export O
[[ :$PATH: == *":$O/bin:"* ]] || PATH=$O/bin:$PATH

check_failures=0
check_cleanups=()

pass() {
	if [[ -s $SCRATCH/check.broken ]]; then
		fail "$1"
	else
		printf 'ok - %s\n' "$1"
	fi
}

# fail DESCRIPTION [DETAIL]...
fail() {
	printf 'not ok - %s\n' "$1"
	shift
	(($# == 0)) || printf '%s\n' "$@" | sed 's/^/#   /'
	if [[ -s $SCRATCH/check.broken ]]; then
		sed 's/^/#   /' "$SCRATCH/check.broken"
		rm "$SCRATCH/check.broken"
	fi
	check_failures=$((check_failures + 1))
}

# must COMMAND...: if it fails, so does the next check. This holds where the shell
# drops a status: inside "$(...)", in a pipeline, and in a step between checks.
must() {
	local check_status=0

	"$@" || check_status=$?
	((check_status == 0)) || echo "status $check_status from: $*" >>"$SCRATCH/check.broken"
	return "$check_status"
}

# skip DESCRIPTION REASON
skip() {
	printf 'skip - %s (%s)\n' "$1" "$2"
}

# check DESCRIPTION COMMAND...: passes if the command succeeds, and shows its
# output if not. As in any condition, `set -e` does not apply inside it. Of a
# cmocka program, some case must run, and those that it skips are passed on.
check() {
	local check_description=$1 check_status=0
	shift
	"$@" >"$SCRATCH/check.out" 2>&1 || check_status=$?
	if ((check_status != 0)); then
		fail "$check_description" "status $check_status from: $*" "$(<"$SCRATCH/check.out")"
	elif ! grep -qaE '^1\.\.[0-9]+$' "$SCRATCH/check.out"; then
		pass "$check_description"
	elif grep -qaE '^(not )?ok [0-9]' "$SCRATCH/check.out"; then
		! grep -qaE '^ok [0-9]+ - ' "$SCRATCH/check.out" || pass "$check_description"
		sed -n -E 's/^(not )?ok [0-9]+ # SKIP /skip - /p' "$SCRATCH/check.out"
	else
		fail "$check_description" "no case ran in: $*"
	fi
}

# run_cmocka PROGRAM...: its own lines are counted as checks.
run_cmocka() {
	CMOCKA_MESSAGE_OUTPUT=TAP "$@" || fail "$* exits with 0"
}

# check_fails DESCRIPTION PATTERN COMMAND...: passes if the command fails and
# its output matches the extended regular expression.
check_fails() {
	local check_description=$1 check_pattern=$2
	shift 2
	if "$@" >"$SCRATCH/check.out" 2>&1; then
		fail "$check_description" "succeeded: $*" "$(<"$SCRATCH/check.out")"
	else
		check_match "$check_description" "$check_pattern" "$(<"$SCRATCH/check.out")"
	fi
}

# check_equal DESCRIPTION EXPECTED ACTUAL
check_equal() {
	if [[ $2 == "$3" ]]; then
		pass "$1"
	else
		fail "$1" "expected: $2" "got: $3"
	fi
}

# check_match DESCRIPTION PATTERN TEXT: some line matches the extended regular expression.
check_match() {
	if grep -qE -- "$2" <<<"$3"; then
		pass "$1"
	else
		fail "$1" "expected a match for: $2" "got: $3"
	fi
}

# On the debug kernel, starting sleep takes longer than this, and slows what is waited for.
check_nap() {
	[[ -p $SCRATCH/check.nap ]] || mkfifo "$SCRATCH/check.nap"
	read -r -t 0.2 <>"$SCRATCH/check.nap" || true
}

# eventually COMMAND...: waits for a state that must come. The limit only turns
# a hang into a failure. An emulated guest on a busy host takes minutes over a first build.
eventually() {
	local deadline=$((SECONDS + 120))

	[[ -z ${LAB_KERNEL-} ]] || deadline=$((SECONDS + 400))

	until "$@"; do
		((SECONDS < deadline)) || return 1
		check_nap
	done
}

# at_exit FUNCTION: runs it when the script ends, the last one named first.
at_exit() {
	check_cleanups=("$1" "${check_cleanups[@]}")
}

check_conclude() {
	local status=$? cleanup

	[[ ! -s $SCRATCH/check.broken ]] || fail "the steps after the last check succeed"
	for cleanup in "${check_cleanups[@]}"; do
		"$cleanup" || true
	done
	rm -rf "$SCRATCH"
	((status != 0 || check_failures == 0)) || status=1
	exit "$status"
}

trap check_conclude EXIT
trap 'exit 143' TERM INT
