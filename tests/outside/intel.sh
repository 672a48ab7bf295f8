#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The API tests on Intel's CPU driver, and in a context that mixes it with PoCL.
#
# full: it fetches Intel's driver, and runs every API test twice more
# timeout: 1800
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/outside/support/intel.sh
. "$TOP/tests/outside/support/intel.sh"

if [[ $(uname -m) != x86_64 ]]; then
	skip "Intel's driver" "it is for x86-64"
	exit
fi
use_intel || { fail "Intel's driver is installed" && exit; }

vendors_in_order() {
	must snuclrun "${cluster[@]}" clinfo --raw | sed -n 's/.* CL_DEVICE_NAME  *//p' | sed 's/^pthread.*/PoCL/; /^PoCL$/! s/.*/Intel/' | xargs
}

# run_all WHERE [NAME]...: all API tests, or those named.
run_all() {
	local source name

	for source in "$TOP"/tests/api/*.c; do
		name=$(basename "$source" .c)
		(($# == 1)) || [[ " ${*:2} " == *" $name "* ]] || continue
		check "$name $1" timeout 300 snuclrun "${cluster[@]}" "$O/tests/api/$name"
	done
}

cluster=(-n 3)
check_equal "all devices are Intel's" 'Intel Intel Intel' "$(vendors_in_order)"
run_all "on Intel's driver" "$@"
check "sub-devices on Intel's driver" snuclrun -n 3 --cores 2 "$O/tests/api/devices"

# A node has one driver for its cores. This stand-in for ssh gives node1 the system's.
cat >"$SCRATCH/ssh" <<'END'
while [[ $1 != -- ]]; do shift; done
[[ $2 != node1 ]] || unset OCL_ICD_VENDORS LD_LIBRARY_PATH
SSH_CONNECTION='127.0.0.1 1 127.0.0.1 22' exec sh -c "$3"
END
export SNUCL_SSH="bash $SCRATCH/ssh"
printf 'node%d\n' 0 1 2 >"$SCRATCH/hosts"
cluster=(--hostfile "$SCRATCH/hosts")
check_equal "the second device is PoCL's" 'Intel PoCL Intel' "$(vendors_in_order)"
run_all "on Intel's driver and PoCL" "$@"
