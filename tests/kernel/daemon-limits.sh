#!/bin/bash
# SPDX-License-Identifier: MIT
#
# With the module: doctor, a mock GPU's readings in sysfs, and a user's memory limit.
#
# lab-full: -k 6.12 -t rdma
# lab-full: -k 6.1 -t tcp
# alone: it changes the configuration
# timeout: 1200
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/sysfs.sh
. "$TOP/tests/support/sysfs.sh"

check "doctor finds the lab healthy" lab-as member snuclctl doctor
check_fails "it tells an outsider what is missing" '^fault +permissions .*usermod' lab-as outsider snuclctl doctor
chmod 666 /dev/snucl/by-node/node1/cpu0
check_fails "and finds a device that is open to all" '^fault +permissions +every user' snuclctl doctor
chmod 660 /dev/snucl/by-node/node1/cpu0

must lab-daemon stop
echo 'memory_per_user = 256M' >>/etc/snucl/snucl.conf
check_fails "a memory limit needs cgroups" 'needs a cgroup v2' snucld
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tracefs tracefs /sys/kernel/tracing
# The other events would overwrite them.
printf 'snucl:snucl_device_%s\n' add remove >/sys/kernel/tracing/set_event
must lab-daemon start
must lab-daemon wait

"$O/tests/support/programs/holder" node0 >"$SCRATCH/other" 2>&1 &
other=$!
must eventually test -s "$SCRATCH/other"
check "a job within the limit runs" lab-on node1 lab-as member snuclctl ping node0 --size 16 --count 1
check_fails "one beyond it gets an error" 'OpenCL error' \
	lab-on node1 lab-as member snuclctl ping node0 --size 250 --count 1
check_match "from its own cgroup's limit" 'oom_memcg=/user-61001,.*task=snucl-worker' "$(dmesg)"
check_equal "another user's job goes on" holding "$(<"$SCRATCH/other")"
kill $other
check "nothing is left" eventually cluster_is_idle
check "not even the cgroups" eventually test ! -e /sys/fs/cgroup/user-0 -a ! -e /sys/fs/cgroup/user-61001

must lab-daemon stop
for event in add remove; do
	check "the trace has snucl_device_$event" grep "snucl_device_$event: .* node=node1" /sys/kernel/tracing/trace
done

# shellcheck source=tests/support/mocks.sh
. "$TOP/tests/support/mocks.sh"

# readings NODE: of node0's GPU, as that node's sysfs has them.
readings() {
	# shellcheck disable=SC2016
	lab-on "$1" sh -c 'cd "/sys/class/snucl/snucl$(basename "$(realpath /dev/snucl/by-node/node0/gpu0)")" &&
		grep -s . load temperature memory_used' | xargs
}

shows() {
	[[ $(readings node0) == "$1" && $(readings node1) == "$1" ]]
}

sense 42 61 5368709120
snucld &
check "both nodes' sysfs has the readings" eventually shows 'load:42 temperature:61 memory_used:5368709120'
sense 7 -1 1024
check "they change, and one that fails has no file" eventually shows 'load:7 memory_used:1024'
pkill -KILL -P $! -x snucl-sensors
check "they go with their reader" eventually shows ''
check "which is started again" eventually shows 'load:7 memory_used:1024'
kill $!
wait
