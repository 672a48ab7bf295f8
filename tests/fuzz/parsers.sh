#!/bin/bash
# SPDX-License-Identifier: MIT
#
# A short seeded run of libFuzzer on each of our parsers, under ASan and UBSan.
# FUZZ_RUNS and FUZZ_SEED make it another; an input that fails is kept in $O/fuzz.
# timeout: 900
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

readonly FUZZERS=("$O"/fuzz/tests/fuzz/support/parsers-{daemon,library})

make -s -C "$TOP" -j"$(nproc)" O="$O/fuzz" CC=clang-15 "${FUZZERS[@]}" CPPFLAGS=-DSNUCL_ASSERTIONS \
	CFLAGS='-O1 -g -Wno-error -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' || exit

# libFuzzer learns from the operands of comparisons, pointers among them, so a run repeats only if
# all addresses do. Some containers forbid that.
fixed_addresses=(setarch --addr-no-randomize)
"${fixed_addresses[@]}" true 2>/dev/null || fixed_addresses=()
cd "$SCRATCH" || exit

# fuzz PROGRAM TARGET
fuzz() {
	local target=$2

	mkdir "$target"
	# The stack lies below the environment, and by default the corpus is read again each second.
	if env -i PATH=/usr/bin "${fixed_addresses[@]}" "$1" "--$target" "$target" -reload=0 \
		-seed="${FUZZ_SEED:-1}" -runs="${FUZZ_RUNS:-20000}" \
		-use_value_profile=1 -artifact_prefix="$O/fuzz/$target-" >"$SCRATCH/log" 2>&1; then
		check_match "$target: $(tail -n 1 "$SCRATCH/log")" '^accepted [1-9][0-9]+ refused [1-9]' "$(<"$SCRATCH/log")"
	else
		fail "$target survives" "$(grep -v '^#[0-9]' "$SCRATCH/log" | tail -n 60)"
	fi
}

for fuzzer in "${FUZZERS[@]}"; do
	names=$(must "$fuzzer")
	check_match "${fuzzer##*/} lists its targets" . "$names"
	for name in $names; do
		fuzz "$fuzzer" "$name"
	done
done
