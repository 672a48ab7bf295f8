#!/bin/bash
# SPDX-License-Identifier: MIT
#
# A joined device whose members have different drivers.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/api/support/joined.sh
. "$TOP/tests/api/support/joined.sh"
cd "$SCRATCH" || exit

nodes "$(stand_in unlike)" ''
export SNUCL_DEVICES=all SNUCL_SHARES=1,1

check "two drivers work as one" snuclrun "${HOSTS[@]}" --as-one --stats "$JOINED/mixed"
check_split marked 2 2
check_split disputed 1 0

check "they save a binary" snuclrun "${HOSTS[@]}" --as-one "$JOINED/binaries" save both.bin
check "from which an ordinary device takes its own code" \
	env SNUCL_DEVICES=node0 snuclrun "${HOSTS[@]}" "$JOINED/binaries" load both.bin

must "$JOINED/binaries" source >saved.cl
must snuclc --emit spirv -o saved.spv saved.cl
nodes '' HOST=another
check "each kind of member is given SPIR-V" snuclrun "${HOSTS[@]}" --as-one --stats "$JOINED/binaries" load_il saved.spv
check_split saved 2 1
check "equal members in different environments save one" snuclrun "${HOSTS[@]}" --as-one "$JOINED/binaries" save one.bin
check "which they load" snuclrun "${HOSTS[@]}" --as-one --stats "$JOINED/binaries" load one.bin
check_split saved 2 1

nodes "$(stand_in vendors)" ''
must snuclc --target spir -o file.bin saved.cl
check "a program file that lacks one member's target is refused" \
	env SNUCL_LOG=1 snuclrun "${HOSTS[@]}" --as-one "$JOINED/binaries" refuse file.bin
check_match "with the cause" 'has no code for this kind of device: .' "$(<"$SCRATCH/check.out")"

nodes "$(stand_in vendors)" "$(stand_in vendors)"
check_match "rubbish after a feature's name does not make devices differ" 'node1/' \
	"$(must snuclrun "${HOSTS[@]}" --as-one "$JOINED/describe" all 2>&1 | grep '^members')"
