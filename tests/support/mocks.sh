# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# A GPU and its NVML, for daemons started from here on. Include this after check.sh.

# sense LOAD TEMPERATURE MEMORY [PID MEMORY]: what NVML reports.
sense() {
	echo "$*" >"$MOCK_NVML.new"
	mv "$MOCK_NVML.new" "$MOCK_NVML"
}

# Copies, which an unprivileged account can reach.
chmod 711 "$SCRATCH"
install -D -t "$SCRATCH/mock" "$O"/tests/support/programs/mock-{gpu,nvml}.so
ln -s mock-nvml.so "$SCRATCH/mock/libnvidia-ml.so.1"
echo "$SCRATCH/mock/mock-gpu.so" >"$SCRATCH/mock/gpu.icd"
export OCL_ICD_VENDORS=$SCRATCH/mock LD_LIBRARY_PATH=$SCRATCH/mock MOCK_NVML=$SCRATCH/mock/readings
