#!/bin/bash
# SPDX-License-Identifier: MIT
# Watched pages, and their tracepoints. On 6.1 they are among the tests of fabric-module.sh.
# lab: -k 6.12 -t rdma
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

readonly PAGES=$O/tests/kernel/support/pages TRACING=/sys/kernel/tracing

lab-daemon stop || exit
run_cmocka "$PAGES"
check 'no thread sees a withheld page, and kills leave nothing' \
	"$O/tests/kernel/support/pages-churn" 1 4

mountpoint -q $TRACING || mount -t tracefs tracefs $TRACING
echo 1 >$TRACING/events/snucl/enable
check 'a case runs while it is traced' "$PAGES" 'loads_and_stores_*'
echo 0 >$TRACING/events/snucl/enable
trace=$(<$TRACING/trace)
: >$TRACING/trace
for event in 'pages_set: offset=0 size=32768 state=withheld error=0' 'page_wait: offset=20480' \
	'page_wake: offset=20480 error=0' 'pages_written: offset=20480 size=4096'; do
	check_match "the trace has snucl_${event%%:*}" "snucl_$event" "$trace"
done
