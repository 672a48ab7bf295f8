#!/bin/bash
# SPDX-License-Identifier: MIT
#
# full: it runs piglit natively and through SnuCL
# timeout: 14400
exec "$(dirname "$0")/../../scripts/compare" --checks -j "$(nproc)" piglit
