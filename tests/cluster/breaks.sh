#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Connections between two network namespaces are reset or fall silent, under jobs that check their results.
#
# ci: it waits for several timeouts, and a busy machine would miss heartbeats
# timeout: 900
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

readonly TIMEOUT=10
# shellcheck source=tests/cluster/support/namespaces.sh
. "$TOP/tests/cluster/support/namespaces.sh"
# shellcheck source=tests/support/breaks.sh
. "$TOP/tests/support/breaks.sh"

prepare_firewall || exit
begin_marathons
check "the jobs start" go_on 12
each_kind_of_break
end_marathons "after the breaks"
recovers "the breaks"
workers_are_shut_out
workers_are_kept_apart
