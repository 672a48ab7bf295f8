#!/bin/bash
# SPDX-License-Identifier: MIT
#
# A guest with the module runs Debian's programs on this machine, which has none.
#
# host: it starts the lab itself
# timeout: 900
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/nodes.sh
. "$TOP/tests/support/nodes.sh"

# This machine's kernel may have no TLS.
NODES="helper=127.0.0.1:$PORT" start helper 'gpus = none' '[cluster]' 'encrypt = never'
check "the helper is up" eventually shows helper '^helper +up .* cpu0'
check "it has no module" logged helper 'using the socket fabric'

cd "$SCRATCH" || exit
"$TOP/scripts/lab" -n 1 -t tcp --forward "$PORT" -- "$TOP/tests/kernel/support/mixed-guest" "$PORT" "$@"
check_equal "the guest ends well" 0 $?
check "no worker is left on the helper" eventually is_clean helper
