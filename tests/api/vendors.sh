#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The habits of ROCm and of Intel's driver for GPUs, on a stand-in.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

export OCL_ICD_VENDORS=$SCRATCH/none OCL_ICD_FILENAMES=$O/tests/api/vendors.so
export POCL_DEVICES='pthread pthread pthread'

# In a mount namespace of its own: a GPU's file that the probe may open, and then no job.
if [[ ${1-} == inside ]]; then
	export STAND_IN_DEVICE_FILE=/dev/dri/renderD128
	mkdir -p "$SCRATCH"/dev/{dri,shm}
	for name in null urandom; do
		touch "$SCRATCH/dev/$name"
		mount --bind "/dev/$name" "$SCRATCH/dev/$name"
	done
	mount --rbind "$SCRATCH/dev" /dev
	touch "$STAND_IN_DEVICE_FILE"
	unshare --map-user=1000 --map-group=1000 snuclrun -n 1 --local \
		sh -c "snuclctl >/dev/null && chmod 0 $STAND_IN_DEVICE_FILE && snuclctl doctor"
	umount --lazy /dev
	umount "$SCRATCH"/dev/{null,urandom}
	exit
fi

check "groups, versions, opaque pointers and spills" snuclrun -n 3 "$O/tests/api/picky/vendors"

if unshare --map-root-user --mount true 2>/dev/null; then
	output=$(unshare --map-root-user --mount "$0" inside 2>&1)
	check_match "a job that may not open the GPU is told which group it needs" \
		'^snucl: .*may not open /dev/dri/renderD128.* to the group [^ ]+ on that node' "$output"
	check_match "so is the user of doctor" \
		'^fault +drivers .*may not open /dev/dri/renderD128.*usermod -aG ' "$output"
else
	skip "a job that may not open the GPU" "there are no user namespaces"
fi
