#!/bin/bash
# SPDX-License-Identifier: MIT
#
# A trace is valid JSON whatever ends the program, and says when it is not whole.
# shellcheck disable=SC2016
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

readonly TRACEE=$O/tests/cluster/support/tracee

# kernels FILE: each name with its count.
kernels() {
	must jq -r '.[] | select(.cat == "kernel").name' "$1" | uniq -c | xargs
}

if [[ ${1-} == inside ]]; then
	trace=$SCRATCH/small/trace
	mkdir "$SCRATCH/small"
	mount -t tmpfs -o size=$((4 * $(getconf PAGESIZE))) tmpfs "$SCRATCH/small" || exit
	snuclrun -n 1 --trace "$trace" "$TRACEE" 4000 2>"$SCRATCH/errors"
	check_equal "a full disk fails the run" 125 $?
	check "with the cause" grep 'cannot write the trace .*No space' "$SCRATCH/errors"
	check_match "and leaves the events that fitted" '^[0-9]+ größe' "$(kernels "$trace")"

	rm "$trace"
	head -c $((3 * $(getconf PAGESIZE))) /dev/zero >"$SCRATCH/small/ballast"
	check_fails "so does one that has room again at the end" 'lacks events' snuclrun -n 1 --trace "$trace" \
		sh -c '"$0" 4000 && rm "$1" && "$0" 3' "$TRACEE" "$SCRATCH/small/ballast"
	check_equal "where a later process's events are whole" 2 \
		"$(must jq '[.[] | select(.name == "process_name")] | length' "$trace")"
	umount "$SCRATCH/small"
	exit
fi

trace=$SCRATCH/trace
snuclrun -n 1 --trace "$trace" "$TRACEE" 30 kill
check_equal "a killed program leaves all that it had waited for, under its name" '137 30 größe_크기' \
	"$? $(kernels "$trace")"

must snuclrun -n 1 --trace "$trace" sh -c 'printf "$1" >>"$SNUCL_TRACE" && "$0" 2 && printf "$1" >>"$SNUCL_TRACE"' \
	"$TRACEE" '{"ph":"X","pid":1,"t'
check_equal "events that were cut short are dropped, and no others" '2 größe_크기' "$(kernels "$trace")"

if unshare --map-root-user --mount mount -t tmpfs tmpfs "$SCRATCH" 2>/dev/null; then
	unshare --map-root-user --mount "$0" inside
else
	skip "a full disk" "there are no user namespaces"
fi
