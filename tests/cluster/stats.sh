#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What snuclrun --stats says of kernels and of idle devices, and what a crash says.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

launcher=$O/tests/cluster/support/launcher
long=a_name_that_is_wider_than_its_column
time='[0-9]+\.[0-9]'

# stats ARGUMENT...: what a run on three nodes prints, with single spaces.
stats() {
	must snuclrun -n 3 --stats "$@" 2>&1 | sed -E 's/^snucl: +//; s/ +/ /g'
}

output=$(stats "$launcher" stir:2:8 ticket:3:4 fork $long:4:8)
check_match "a device's row counts its kernels" "^node0/cpu0 9 $time " "$output"
check_match "a kernel's row has its launches, time and bytes" "^stir 2 0 ($time) \1 16384$" "$output"
check_match "one that finds its bytes in place moves none" "^ticket 3 0 $time $time 0$" "$output"
check_match "a long name is whole, above its row" "^4 0 $time $time 0$" "$(grep -x -A1 $long <<<"$output")"
check_equal "the child of a fork does not repeat its parent's table" 1 "$(grep -c '^stir ' <<<"$output")"
check_equal "the last line has the share that was split" \
	"0.0% of the kernels' busy time was split" "$(tail -n 1 <<<"$output")"

output=$(stats "$launcher" stir:1:8)
check_match "devices that were never opened are named" 'never opened: node1/cpu0 node2/cpu0$' "$output"
check_match "--as-one is suggested for them" '^try snuclrun --as-one.* 3 devices$' "$output"

output=$(stats "$launcher" all stir:2:1)
check_match "opened devices that ran nothing are named" '^idle devices: node1/cpu0 node2/cpu0$' "$output"
check_equal "--as-one is not suggested for launches of one group" \
	'these launches are too small for more devices to help' "$(grep -E 'as-one|too small' <<<"$output")"

output=$(SNUCL_DEVICES=node1 stats "$launcher" stir:1:8)
check_equal "nor where the platform has one device" 0 "$(grep -cE 'as-one|too small|idle' <<<"$output")"
check_equal "SNUCL_STATS=0 prints nothing" '' "$(SNUCL_STATS=0 must snuclrun -n 1 "$launcher" stir:1:1 2>&1)"

output=$(SNUCL_SPLIT=always stats --as-one --trace "$SCRATCH/trace.json" "$launcher" stir:2:12 ticket:3:4 ticket:1:1)
check_match "as one, split launches are counted" "^stir 2 2 $time $time [1-9]" "$output"
check_match "a launch that ran whole has its reason, line and count" \
	'^4 ran whole: it uses the result of atomic_inc .*\(line 8\)$' "$(grep -A1 '^ticket 4 0 ' <<<"$output")"
check_equal "the trace has each group of each launch once" '12 12' \
	"$(must /usr/bin/python3 "$TOP/tests/cluster/support/parts.py" "$SCRATCH/trace.json" 3)"

output=$(SNUCL_SPLIT=always stats --as-one "$launcher" stir:1:12)
check_equal "where all was split, the last line says so" \
	"100.0% of the kernels' busy time was split" "$(tail -n 1 <<<"$output")"

output=$(SNUCL_SPLIT=always stats --as-one "$launcher" stir:2:2 stir:1:1)
check_match "a kernel may be split in some launches only" '^1 ran whole: .*group' "$(grep -A1 '^stir 3 2 ' <<<"$output")"
output=$(SNUCL_SPLIT=never stats --as-one "$launcher" stir:1:8)
check_match "idle members are named" '^idle members: node./cpu0 node./cpu0$' "$output"
check_equal "and --as-one is not suggested again" 0 "$(grep -c 'as-one' <<<"$output")"

check_fails "as one, a crash names its kernel" 'lost node./cpu0 .*probably running the kernel crash$' \
	snuclrun -n 3 --as-one "$launcher" crash:1:4
check_fails "a crash names the oldest launch that had not ended" \
	'lost node0/cpu0 .*probably running the kernel crash$' \
	snuclrun -n 1 --stats "$launcher" ticket:1:4 fork crash:1:4 stir:1:8
check_match "and its row says that it failed" '^snucl: +1 failed$' "$(grep -A1 '^snucl: crash ' "$SCRATCH/check.out")"
