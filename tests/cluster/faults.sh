#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The faults on the socket fabric, between two network namespaces of the test's own.
#
# ci: it waits for several timeouts, and a busy machine would miss heartbeats
# timeout: 900
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

readonly TIMEOUT=5
# shellcheck source=tests/cluster/support/namespaces.sh
. "$TOP/tests/cluster/support/namespaces.sh"

common_faults
