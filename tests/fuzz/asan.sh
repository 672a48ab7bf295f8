#!/bin/bash
# SPDX-License-Identifier: MIT
#
# User space under AddressSanitizer, LeakSanitizer and UBSan.
#
# ci: it builds everything again, and repeats the host's tests
# timeout: 3600
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/sanitizers/sanitize.sh
. "$TOP/tests/support/sanitizers/sanitize.sh"

sanitize asan address,undefined
