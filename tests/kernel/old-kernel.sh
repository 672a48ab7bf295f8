#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Jobs on the oldest kernel that the module supports, which has no TLS.
#
# lab-full: -k 5.10 -t rdma
# alone: it changes the configuration
# timeout: 900
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/sysfs.sh
. "$TOP/tests/support/sysfs.sh"

export SNUCL_COMPILER=''

has_begun() {
	test -s "$SCRATCH/job"
}

is_refused() {
	snuclctl 2>&1 | grep 'has no TLS'
}

check_equal "the other node is reached by RDMA" rdma "$(attribute node1 transport)"
for work in upload pass page; do
	: >"$SCRATCH/job"
	"$O/tests/support/programs/subject" $work >"$SCRATCH/job" 2>&1 &
	eventually has_begun
	kill -USR1 $!
	must wait $!
	check_match "a job's $work gives the right bytes" '^finished$' "$(<"$SCRATCH/job")"
done
check "pages were fetched" grep -vx 0 /sys/class/snucl/pages_fetched

for node in node0 node1; do
	must lab-on $node sh -c 'lab-daemon stop && sed -i "s/^transport.*/transport = tcp/;
		s/^encrypt.*/encrypt = auto/" /etc/snucl/snucl.conf && lab-daemon start'
done
check "TCP that cannot be encrypted is refused, with the cause" eventually is_refused
check "and brings no device" lab-daemon wait 1
