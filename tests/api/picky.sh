#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Commands that a driver refuses or fails, on a worker's paths for a CPU and for a GPU.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

api=$O/tests/api
export OCL_ICD_VENDORS=$SCRATCH/none POCL_DEVICES='pthread pthread pthread'
# A GPU copies while a kernel runs.
export POCL_PTHREAD_MIN_THREADS=2

export OCL_ICD_FILENAMES=$api/picky.so
check "a CPU's refusals come from the enqueue" snuclrun -n 3 "$api/picky/refusals"
check "what a CPU did not start changes no byte" snuclrun -n 3 "$api/picky/unstarted"
check "what is computed from a CPU's failed kernel is lost" snuclrun -n 3 "$api/picky/faults"

export OCL_ICD_FILENAMES=$api/discrete.so
check "a GPU's refusals come from the enqueue" snuclrun -n 3 "$api/picky/refusals"
check "what a GPU did not start changes no byte" snuclrun -n 3 "$api/picky/unstarted"
check "what is computed from a GPU's failed kernel is lost" snuclrun -n 3 "$api/picky/faults"
