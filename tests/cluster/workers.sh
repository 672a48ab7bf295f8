#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What a worker is given, and that idle callers keep nobody from getting one.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/nodes.sh
. "$TOP/tests/support/nodes.sh"

field() {
	sed -n "s/^$1:\s*//p" "/proc/$worker/status"
}

core=$(sed -n 's/^Cpus_allowed_list:.*\b\([0-9][0-9]*\)$/\1/p' /proc/self/status)
NODES="a=127.0.0.1:$PORT b=127.0.0.1:$((PORT + 1))"
start b "cpus = $core" 'gpus = none'
eventually shows b '^b +up' || exit 1

# More than the daemon keeps waiting for a handshake.
for ((i = 0; i < 700; i++)); do
	# shellcheck disable=SC2034
	exec {idle}<>"/dev/tcp/127.0.0.1/$((PORT + 1))"
done
echo 'GET / HTTP/1.0' >"/dev/tcp/127.0.0.1/$((PORT + 1))"
start a 'cpus = none' 'gpus = none'
check "a node joins among 700 idle connections" eventually shows a '^b +up'
check "and starts a job" hold job a b
check "they cost a bounded number of descriptors" \
	test "$(find "/proc/${pid_of[b]}/fd" -mindepth 1 | wc -l)" -lt 600

must eventually has_worker b
worker=$(workers_of b)
check_equal "the worker is pinned to its group" "$core" "$(field Cpus_allowed_list)"
check_equal "it leads a process group" "$worker" "$(ps -o pgid= -p "$worker" | tr -d ' ')"
check_equal "it reads nothing" /dev/null "$(readlink "/proc/$worker/fd/0")"
folder=$(readlink "/proc/$worker/cwd")
check_match "it works in a scratch folder" "^$SCRATCH/b.sock.work/[0-9]+$" "$folder"
check_equal "which is private" "700 $(field Uid | cut -f1)" "$(stat -c '%a %u' "$folder")"
if ((EUID)); then
	check_equal "it runs as the daemon's user" "$EUID" "$(field Uid | cut -f1)"
else
	check "root's worker is not root" test "$(field Uid | cut -f1)" -ne 0
	check_equal "and cannot gain privileges" 1 "$(field NoNewPrivs)"
fi

mkdir -p "$folder/deep/er" "$SCRATCH/precious"
touch "$folder/deep/er/file" "$SCRATCH/precious/file"
ln -s "$SCRATCH/precious" "$folder/deep/link"
kill -KILL "$worker"
check "its death reaches the application" eventually logged job '^failed'
check "and the log" eventually logged b 'the worker of user [0-9]+ on device 0 of b died: Killed \(job [0-9a-f]{12}\)'
check "its folder is removed" eventually is_clean b
check "but not what it linked to" test -e "$SCRATCH/precious/file"
