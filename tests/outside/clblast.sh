#!/bin/bash
# SPDX-License-Identifier: MIT
#
# full: it runs clblast natively and through SnuCL
# timeout: 7200
exec "$(dirname "$0")/../../scripts/compare" --checks -j "$(nproc)" clblast
