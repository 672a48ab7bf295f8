#!/bin/bash
# SPDX-License-Identifier: MIT
#
# A job spans two nodes of which only one can dial the other.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/nodes.sh
. "$TOP/tests/support/nodes.sh"

NODES="b=127.0.0.1:$((PORT + 1))" start b
NODES="a=127.0.0.1:$PORT b=127.0.0.1:$((PORT + 1))" start a
check "a sees b, which does not list it" eventually shows a '^b +up .* cpu0'
check "their workers exchange a buffer" on a snuclrun "$O/tests/support/programs/mover" 4
check "and end" eventually is_clean b
