#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Images, sub-buffers, queues, events and lost members on a joined device.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/api/support/joined.sh
. "$TOP/tests/api/support/joined.sh"

check "the rest of OpenCL works" snuclrun -n 3 --as-one --stats "$JOINED/uses"
check_split sample 1 1
check_split paint 1 0
check_split after_loss 1 1
check_split alone 1 0
check_match "so were the launches among the other commands" '^snucl: advance +[0-9]+ +[1-9]' "$(rows advance)"

check "random programs on three queues match the reference" snuclrun -n 2 --as-one "$O/tests/api/model" 20
