#!/bin/bash
# SPDX-License-Identifier: MIT
#
# full: it runs hashcat natively and through SnuCL
# timeout: 2400
exec "$(dirname "$0")/../../scripts/compare" --checks -j "$(nproc)" hashcat
