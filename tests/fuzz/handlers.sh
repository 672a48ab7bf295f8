#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The worker's and the library's handlers get spoiled messages, in the midst of a job. Neither may
# crash, and the job must end. FUZZ_ROUNDS and FUZZ_SEED make it another run, and the log is kept
# as $O/fuzz/handlers.log. asan.sh repeats it, at greater length.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

readonly ROUNDS=${FUZZ_ROUNDS:-60} SEED=${FUZZ_SEED:-1} LOG=$O/fuzz/handlers.log

mkdir -p "$SCRATCH/bin" "$O/fuzz"
cp "$O/bin/snuclrun" "$SCRATCH/bin"
cp "$O/tests/fuzz/support/handlers-worker" "$SCRATCH/bin/snucl-worker"
ln -s "$O/lib" "$SCRATCH/lib"
unset FUZZ_SEED
export OCL_ICD_VENDORS=$SCRATCH/none OCL_ICD_FILENAMES=$O/tests/fuzz/support/handlers-driver.so
export SNUCL_COMPILER='' SNUCL_CACHE_DIR=$SCRATCH/cache MALLOC_PERTURB_=165

# The job shares a node with two of the devices, and reaches the third over TCP.
play() {
	"$SCRATCH/bin/snuclrun" -n 2 --local "$O/tests/fuzz/support/handlers-job" "$1" >"$LOG" 2>&1
	echo "status $?: $(grep -a 'rounds had no error' "$LOG")"
}

check_equal "with no lies, all works" 'status 0: 6 of 6 rounds had no error' "$(play 6)"
outcome=$(FUZZ_SEED=$SEED play "$ROUNDS")
check_match "the job ends: $outcome" "^status 0: [0-9]+ of $ROUNDS " "$outcome"
check_equal "no worker crashes" '' "$(grep -a -B3 ' died: ' "$LOG")"
for way in received sent; do
	count=$(grep -ac "^lie $way " "$LOG")
	check "workers $way $count lies" test "$count" -gt 0
done
count=$(awk '/^lies replayed: / { sum += $3 } END { print sum + 0 }' "$LOG")
check "and replayed $count" test "$count" -gt 0
