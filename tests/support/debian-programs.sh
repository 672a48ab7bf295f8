# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
#
# Debian's own OpenCL programs, as checks on one node's device. Include this
# after check.sh. Each runs behind the words in LAUNCHER, if any.

LAUNCHER=()
# What arrays.py moves, each way.
readonly ARRAY_BYTES=$((16 << 20))

# on_device NODE COMMAND...: prints the output, and then the status.
on_device() {
	local node=$1
	shift
	SNUCL_DEVICES=$node "${LAUNCHER[@]}" "$@" 2>&1
	echo "status $?"
}

# check_clinfo NODE DEVICES: how many devices the cluster has.
check_clinfo() {
	local output

	output=$(must "${LAUNCHER[@]}" clinfo -l 2>&1)
	check_equal "clinfo lists only the SnuCL platform" 'Platform #0: SnuCL' "$(grep Platform <<<"$output")"
	check_equal "clinfo lists $2 devices" "$2" "$(grep -c 'Device #' <<<"$output")"

	output=$(on_device "$1" clinfo)
	check_match "clinfo describes the device of $1" '^status 0$' "$output"
	check_match "clinfo builds a kernel on it" 'Preferred work group size multiple.* [1-9][0-9]*$' "$output"
	check_equal "none of clinfo's queries fails" '' "$(grep -E '<.*(error|mismatch).*>' <<<"$output")"
}

# It exits with 0 after an error too.
check_clpeak() {
	local output

	output=$(on_device "$1" clpeak --kernel-latency)
	check_match "clpeak measures launches on $1" 'Kernel launch latency : [0-9]+\.[0-9]+ us' "$output"
	check_match "clpeak exits cleanly" '^status 0$' "$output"
}

check_pyopencl() {
	local output

	# Debian's PyOpenCL belongs to Debian's Python, whatever else is on the PATH.
	output=$(on_device "$1" env XDG_CACHE_HOME="$SCRATCH" \
		/usr/bin/python3 "$TOP/tests/support/programs/arrays.py")
	check_match "PyOpenCL's arrays are correct on $1" '^SnuCL: correct$' "$output"
	check_match "PyOpenCL exits cleanly" '^status 0$' "$output"
}

# Makes host runs fill the cache that guests start from.
share_cache_with_guests() {
	local variables

	# shellcheck disable=SC2016
	mapfile -t variables < <(bash -c '. "$1" && use_lab_pocl_cache && env' - \
		"$TOP/scripts/lib/common.sh" | grep ^POCL_)
	export "${variables[@]}"
}
