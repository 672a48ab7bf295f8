#!/bin/bash
# SPDX-License-Identifier: MIT
#
# SYCL programs from DPC++, on two nodes with Intel's CPU driver or PoCL, beside Intel's driver alone.
#
# full: it fetches DPC++, which takes 3 GiB
# timeout: 1800
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/outside/support/intel.sh
. "$TOP/tests/outside/support/intel.sh"
cd "$SCRATCH" || exit

DPCPP=$(dirname "$INTEL")/dpcpp

# compile PROGRAM SOURCE [OPTION]...
compile() {
	"$DPCPP/bin/icpx" -fsycl --gcc-toolchain=/usr --sysroot=/ -Wl,-rpath,"$DPCPP/lib" -O2 -Wall -Werror \
		-o "$1" "$TOP/$2" "${@:3}"
}

# digests COMMAND...: leaves what it says besides in the file "log".
digests() {
	must timeout 600 "$@" 2>log
}

# split_of WORD: of the launches of kernels whose names hold it. A long name has a line of its own.
split_of() {
	awk -v word="$1" 'named { all += $2; split_ones += $3 } { named = NF == 2 && index($2, word) }
		END { print split_ones + 0, "of", all + 0 }' log
}

if [[ $(uname -m) != x86_64 ]]; then
	skip "SYCL" "DPC++ is for x86-64"
	exit
fi
use_intel || { fail "Intel's driver is installed" && exit; }
[[ -x $DPCPP/bin/icpx ]] || micromamba create -q -y -p "$DPCPP" -c conda-forge dpcpp_impl_linux-64 >&2 ||
	{ fail "DPC++ is installed" && exit; }

source=tests/outside/support/sycl/cases.cpp
check "the cases compile" compile cases "$source"
native=$(digests ./cases shared)
check_equal "and run on the driver alone" 11 "$(grep -c ' [0-9a-f]\{16\}$' <<<"$native")"

for memory in device shared host; do
	check_equal "$memory memory on two nodes" "$native" "$(digests snuclrun -n 2 ./cases "$memory")"
	check_match "both were used" '^2 devices of SnuCL' "$(cat log)"
	check_equal "$memory memory on a joined device" "$native" \
		"$(SNUCL_SPLIT=always digests snuclrun -n 2 --as-one --stats ./cases "$memory")"
done
while read -r kernel expected; do
	check_equal "$expected launches of $kernel were split" "$expected" "$(split_of "$kernel")"
done <<'END'
turning 4 of 4
mirroring 1 of 1
smoothing 4 of 4
linking 1 of 1
walking 0 of 1
summing 1 of 1
scanning 1 of 1
counting 1 of 1
striding 2 of 2
calling 1 of 1
transposing 1 of 1
END

# What the driver links itself has no code for parts.
while read -r split options; do
	# shellcheck disable=SC2086
	must compile variant "$source" $options
	check_equal "with $options" "$native" \
		"$(SNUCL_SPLIT=always digests snuclrun -n 2 --as-one --stats ./variant shared)"
	check_equal "and $split of 1 launches was split" "$split of 1" "$(split_of calling)"
done <<'END'
1 -O0 -g
0 -fsycl-device-lib-jit-link -Wno-deprecated
END

check "the example compiles" compile nbody examples/nbody/nbody.cpp
check_equal "it gives the driver's result when it is split" "$(digests ./nbody 2000 5 | grep -o 'radius .*')" \
	"$(SNUCL_SPLIT=always digests snuclrun -n 2 --as-one --stats ./nbody 2000 5 | grep -o 'radius .*')"
check_equal "as it was" '6 of 6' "$(split_of fall)"

# PoCL lacks the functions on groups, and one kernel that calls them spoils its whole module.
unset OCL_ICD_VENDORS LD_LIBRARY_PATH
export SYCL_DEVICE_ALLOWLIST=
must compile apart "$source" -fsycl-device-code-split=per_kernel
native=$(grep -Ev '^(collectives|reduction) ' <<<"$native")
mapfile -t names < <(cut -d ' ' -f 1 <<<"$native")
check_equal "two nodes with PoCL" "$native" "$(digests snuclrun -n 2 ./apart shared "${names[@]}")"
check_equal "and as one device" "$native" \
	"$(SNUCL_SPLIT=always digests snuclrun -n 2 --as-one --stats ./apart device "${names[@]}")"
check_equal "which splits launches" '4 of 4' "$(split_of smoothing)"
