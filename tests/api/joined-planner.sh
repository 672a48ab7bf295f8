#!/bin/bash
# SPDX-License-Identifier: MIT
#
# A joined device's merges on a CPU's path and a GPU's, SNUCL_SPLIT and SNUCL_SHARES.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/api/support/joined.sh
. "$TOP/tests/api/support/joined.sh"

as_one=(snuclrun -n 3 --as-one --stats "$JOINED/planner")
on_gpus=(env OCL_ICD_VENDORS="$SCRATCH/none" OCL_ICD_FILENAMES="$O/tests/api/discrete.so"
	POCL_DEVICES='pthread pthread pthread')

said() {
	grep -aE "$1" "$SCRATCH/check.out" | paste -sd' '
}

check "parts are merged" "${as_one[@]}" 'merged_*'
check_split scatter 1 1
check_split count 2 2
check_match "their transfers were timed" '^snucl: transfers to members ran at [0-9]+ MB/s$' "$(said MB/s)"
check "also where only the driver reaches the bytes" "${on_gpus[@]}" "${as_one[@]}" 'merged_*'
check_split scatter 1 1
check_match "which were GPUs" gpu "$(said '^snucl: node')"
check "groups may be larger than the driver reports, or left to us" "${on_gpus[@]}" "${as_one[@]}" 'groups_*'
check_split narrow 2 2

check "a table of indexes bounds what moves, also after it changes" env SNUCL_SHARES=1,1,1 "${as_one[@]}" 'looked_up_*'
check_split rows 18 18
check "on a GPU's path too" env SNUCL_SHARES=1,1,1 "${on_gpus[@]}" "${as_one[@]}" 'looked_up_*'

check "printing kernels run" "${as_one[@]}" 'printed_*'
check_split spread 1 1
check_equal "in the order of their queue" 'said 512 said 256 said 0' "$(said '^said')"

check "a check keeps the whole launch's results" env SNUCL_SPLIT=check POCL_DEVICES=basic \
	"${as_one[@]}" 'checked_*'
check_equal "and reports a kernel's first difference, once" \
	"snucl: check: race, argument 0 (to): byte 4 is 0x03 in parts and 0x07 whole (first of 1)" \
	"$(said 'check:')"
check "a check of sound kernels" env SNUCL_SPLIT=' Check' "${as_one[@]}" 'merged_counts*'
check_split count 2 2
check_equal "reports nothing" '' "$(said 'check:')"

check "a wrong mode does no harm" env SNUCL_SPLIT=sometimes "${as_one[@]}" 'merged_counts*'
check_match "is reported" 'SNUCL_SPLIT is "sometimes", and not auto, never, always or check' "$(said SNUCL_)"
check_split count 2 0
for shares in 1,0,1 1,-1,1 1.5,1,1 1,1,99999999999999999999 1,1; do
	check "shares of $shares do no harm" env SNUCL_SHARES=$shares "${as_one[@]}" 'merged_counts*'
	check_match "and are reported" '^snucl: SNUCL_SHARES .* ignoring it$' "$(said SNUCL_)"
done
