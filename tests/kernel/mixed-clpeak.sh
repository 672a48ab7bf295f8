#!/bin/bash
# SPDX-License-Identifier: MIT
#
# host: it starts the lab itself
# full: clpeak waits for 20,000 launches, one by one
# timeout: 2400
exec "$(dirname "$0")/mixed.sh" clpeak
