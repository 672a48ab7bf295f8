#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Binaries that are saved by one sort of device and loaded by another.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/api/support/joined.sh
. "$TOP/tests/api/support/joined.sh"
cd "$SCRATCH" || exit

joined() {
	snuclrun -n 2 --as-one --stats "$JOINED/binaries" "$@"
}

ordinary() {
	snuclrun -n 1 "$JOINED/binaries" "$@"
}

version_of() {
	od -An -j 8 -N 8 -t u8 "$1" | xargs
}

check "a joined device saves a binary" joined save joined.bin
check "it is right there" joined load joined.bin
check_split saved 2 1
check "and on an ordinary device" ordinary load joined.bin

check "an ordinary device saves one" ordinary save ordinary.bin
check "it is right on a joined device" joined load ordinary.bin
check_split saved 2 0

must "$JOINED/binaries" source >saved.cl
must snuclc --target spir -o file.bin saved.cl
check "so is a program file" joined load file.bin
check_split saved 2 1
must snuclc --emit spirv -o saved.spv saved.cl
check "and the binary of SPIR-V" joined load_il saved.spv
check_split saved 2 1

SNUCL_SPLIT=never check "a device that never splits saves one" joined save never.bin
check_equal "only code for parts needs the third version" '3 1 1' \
	"$(version_of joined.bin) $(version_of ordinary.bin) $(version_of never.bin)"
must truncate -s -40 joined.bin
check "a binary whose code for parts is cut short is refused" joined refuse joined.bin
