# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Reads the module's state inside scripts/lab. Include this after check.sh.

# attribute NODE FILE: of that node's device, as this node sees it.
attribute() {
	local device

	for device in /sys/class/snucl/snucl[0-9]*; do
		[[ $(<"$device/node") != "$1" ]] || echo "$(<"$device/$2")"
	done
}

# All TCP segments that this node has sent and received, by the kernel's own count.
tcp_segments() {
	awk '/^Tcp: [0-9]/ { print $11 + $12 }' /proc/net/snmp
}

# Prints "NODE WHAT COUNT" for every kind of thing that jobs hold in the cluster.
holdings() {
	local node

	for ((node = 0; node < LAB_NODES; node++)); do
		# shellcheck disable=SC2016
		lab-on "node$node" sh -c 'cd /sys/class/snucl || exit
			for file in channels regions pinned_pages snucl[0-9]*/jobs; do
				read -r count <"$file"
				echo "$LAB_NODE $file $count"
			done
			echo "$LAB_NODE workers $(pgrep -cx snucl-worker)"' || echo "node$node unreadable"
	done
}

cluster_is_idle() {
	! holdings | grep -v ' 0$'
}

start_counting() {
	local file

	declare -gA counted=([segments]=$(tcp_segments))
	for file in commands bytes_to_device bytes_from_device rdma_bytes tcp_bytes; do
		counted[$file]=$(attribute "$1" "$file")
	done
}

# growth NODE FILE: since start_counting NODE.
growth() {
	echo $(($(attribute "$1" "$2") - counted[$2]))
}

# check_payload NODE BYTES: that many have gone each way, by the lab's transport alone.
check_payload() {
	local node=$1 bytes=$2 other=rdma

	[[ $LAB_TRANSPORT == tcp ]] || other=tcp
	check_equal "the transport to $node is $LAB_TRANSPORT" "$LAB_TRANSPORT" "$(attribute "$node" transport)"
	check "commands are counted" test "$(growth "$node" commands)" -gt 0
	check "bytes to the device are counted" test "$(growth "$node" bytes_to_device)" -ge "$bytes"
	check "bytes from the device are counted" test "$(growth "$node" bytes_from_device)" -ge "$bytes"
	check "the payload went by $LAB_TRANSPORT" test "$(growth "$node" "${LAB_TRANSPORT}_bytes")" -ge $((2 * bytes))
	check_equal "nothing went by $other" 0 "$(growth "$node" "${other}_bytes")"
	# At an MTU of 9000, sending the payload would take at least this many.
	[[ $LAB_TRANSPORT == tcp ]] || check "the kernel saw too few TCP segments to carry it" \
		test $(($(tcp_segments) - counted[segments])) -lt $((bytes / 9000))
}
