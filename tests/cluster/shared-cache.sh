#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Workers replace a program in PoCL's cache with no moment at which the others miss it.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

export POCL_CACHE_DIR=$SCRATCH/pocl SNUCL_CACHE_DIR=$SCRATCH/cache
# LeakSanitizer does not work under strace, and snuclc is started with no environment.
export LSAN_OPTIONS=detect_leaks=0 SNUCL_COMPILER=''

# Each worker writes the result of a link, whether the cache has it or not.
check "three workers link the same programs" \
	strace -f --seccomp-bpf -e trace=/^unlink,/^rename -o "$SCRATCH/calls" \
	snuclrun -n 3 "$O/tests/api/programs" programs_compile_and_link_apart
check_match "and write over each other's" program.bc \
	"$(grep ' rename' "$SCRATCH/calls" | grep -o '[^"]*/program\.bc"' | sort | uniq -d)"
check_equal "but remove none" '' "$(grep ' unlink.*/program\.bc"' "$SCRATCH/calls")"
check_equal "PoCL's temporary files still go" '' "$(find "$POCL_CACHE_DIR" -name '*.preproc.cl')"
