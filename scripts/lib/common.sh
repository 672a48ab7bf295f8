# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
#
# What every script needs: where things are, and how to speak.

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/snucl
OUT=$(realpath -m "${O:-$TOP/build}")
PATH=$PATH:/usr/sbin:/sbin

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 2
}

# Prints the comment that follows the calling script's licence line.
usage() {
	sed -n '4,/^[^#]/ s/^# \?//p' "$0"
}

# need_number OPTION VALUE LOWEST HIGHEST
need_number() {
	if [[ ! $2 =~ ^(0|[1-9][0-9]{0,8})$ ]] || (($2 < $3 || $2 > $4)); then
		die "$1 takes a number from $3 to $4, not '$2'"
	fi
}

# The output folder as make knows it. The default keeps its relative name, so
# that the dependency files stay valid for a plain `make`.
build_folder() {
	if [[ $OUT == "$TOP/build" ]]; then
		echo build
	else
		echo "$OUT"
	fi
}

build() {
	make -s -C "$TOP" -j"$(nproc)" O="$(build_folder)" "$@" >&2
}

# A guest's kernel arguments about time. On a busy machine a guest measures its
# clock wrongly, so it is told the rate: ours, which Linux gives as half the BogoMIPS.
guest_clock() {
	echo -n 'tsc=reliable no_timer_check'
	[[ $HOSTTYPE != x86_64 ]] ||
		awk '/^bogomips/ { printf " tsc_early_khz=%d", $3 * 500; exit }' /proc/cpuinfo
}

# PoCL then compiles alike on the host and in guests, so that either can warm
# the cache for the other.
use_lab_pocl_cache() {
	export POCL_CACHE_DIR=$CACHE/pocl POCL_LLVM_CPU_NAME=x86-64 POCL_KERNELLIB_NAME=sse2
	mkdir -p "$POCL_CACHE_DIR"
}
