#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The demo's program, across three nodes without the module.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

output=$(must snuclrun -n 3 -- "$O/examples/demo/render" "$SCRATCH/picture.png" 2>&1)
check_match "it uses three devices" 'drawn on device 2' "$output"
check_match "the picture equals the host's" "^all [0-9]+ pixels equal" "$output"
check_equal "a PNG is saved" PNG "$(head -c 4 "$SCRATCH/picture.png" | tail -c 3)"
