#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Debian's own programs on another node's device, with no module.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/debian-programs.sh
. "$TOP/tests/support/debian-programs.sh"

share_cache_with_guests
LAUNCHER=(snuclrun -n 2 --)
check_clinfo node1 2
check_clpeak node1
check_pyopencl node1
check "a 256 MiB buffer goes there and back" env SNUCL_DEVICES=node1 \
	"${LAUNCHER[@]}" "$O/tests/support/programs/mover" 256
