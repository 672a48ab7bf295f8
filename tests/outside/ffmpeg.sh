#!/bin/bash
# SPDX-License-Identifier: MIT
#
# full: it runs ffmpeg natively and through SnuCL
# timeout: 900
exec "$(dirname "$0")/../../scripts/compare" --checks -j "$(nproc)" ffmpeg
