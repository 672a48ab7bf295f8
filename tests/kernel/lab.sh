#!/bin/bash
# SPDX-License-Identifier: MIT
#
# scripts/lab itself. Every guest test relies on it to notice a failure.
#
# host: it starts the lab itself
# full: it boots six clusters
# timeout: 900
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/debian-programs.sh
. "$TOP/tests/support/debian-programs.sh"

lab() {
	"$TOP/scripts/lab" --no-daemon --no-debug -t tcp -m 512 "$@"
}

is_gone() {
	[[ ! -e $1 ]] && ! pgrep -f -- "$1"
}

cd "$SCRATCH" || exit
# shellcheck disable=SC2016
text='a  "b" $(c) `d`; '\''e'
# shellcheck disable=SC2016
lab -- lab-on node1 sh -c 'echo "$1"; hostname >&2; echo kept >file; exit 7' sh "$text" >out 2>err
check_equal "the status is the command's" 7 $?
check_equal "arguments and output arrive unchanged" "$text" "$(<out)"
check_match "lab-on runs on the other node, and keeps errors apart" '^node1$' "$(<err)"
check_equal "files in the current folder reach the host" kept "$(<file)"

check_fails "a warning on another node fails the run" 'kernel of node1 reported a fault' \
	lab -- lab-on node1 sh -c 'echo "<4>WARNING: made by a test" >/dev/kmsg'
check_fails "a panic on another node ends the run" 'Kernel panic' \
	lab -- lab-on node1 sh -c 'echo c >/proc/sysrq-trigger'
lab -n 1 --append module_blacklist=rdma_cm -- true 2>err
check_match "a boot that fails ends with its cause" '^125 lab: node0 did not come up: modprobe: .*rdma_cm' \
	"$? $(tail -n 1 err)"

# udevadm's first message comes between udevd's accept() and its next call, and the second after that.
# shellcheck disable=SC2016
check "a udevd that is slow to take a call still answers it" lab -n 1 -- sh -c '
	strace -p "$(pgrep -o udevd)" -e setsockopt -e inject=setsockopt:delay_enter=2s 2>trace &
	until grep -qs attached trace; do kill -0 $! || exit; sleep 0.2; done
	strace -e sendto -e inject=sendto:delay_enter=1500ms udevadm settle && grep DELAYED trace'

"$TOP/scripts/lab" --no-daemon --no-debug -n 1 -- sh -c 'echo up
	until [ -e added ]; do sleep 0.2; done
	ls /run/pocl/user/0 && echo listed; sleep infinity' >streamed &
lab=$!
check "output is streamed" eventually grep up streamed
share_cache_with_guests
private=$(mktemp -d "$POCL_CACHE_DIR/private.XXXXXX")
touch added
must eventually grep -q listed streamed
rmdir "$private"
check_equal "a guest does not see what the host adds to PoCL's cache" 0 "$(grep -cF "${private##*/}" streamed)"
folder=$(pgrep -a -P "$lab" qemu-system | grep -om1 '/tmp/snucl-lab\.[^/,]*' | head -n 1)
check "the lab has a folder" test -d "$folder"
kill -KILL "$lab"
wait "$lab" 2>/dev/null
check "SIGKILL leaves no process and no folder" eventually is_gone "${folder:-/}"
