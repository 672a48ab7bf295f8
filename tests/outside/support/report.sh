# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
#
# Sets the two sides' results beside each other, for scripts/compare.

# load_table NAME FILE: adds the file's tab-separated pairs to an associative array.
load_table() {
	local -n table=$1
	local key value

	[[ -e $2 ]] || return 0
	while IFS=$'\t' read -r key value; do
		# shellcheck disable=SC2034,SC2004
		[[ -z $key || $key == '#'* ]] || table[$key]=$value
	done <"$2"
}

results_of() {
	local path

	path=$(unit_path "$1" "$2").results
	[[ -s $path ]] || die "$2 left no result in $1"
	echo "$path"
}

# Prints how many cases had each result, for each first part of their names.
summarize() {
	local unit path

	for unit in "${units[@]}"; do
		path=$(results_of "$1" "$unit")
		sed -E 's,^([^/\t]*)[^\t]*\t([a-z]*).*,\1 \2,' "$path"
	done | sort | uniq -c
}

# is_worse NATIVE SNUCL
is_worse() {
	case $1/$2 in
	*/pass) [[ $1 == pass?* ]] ;;
	pass*/* | skip/fail) true ;;
	crash/* | timeout/*) false ;;
	*/crash | */timeout | fail/skip) true ;;
	*) false ;;
	esac
}

# judge CASE NATIVE SNUCL LOG
judge() {
	local group=${1%%/*} line="$1: native $2, SnuCL $3" verdict=ok

	[[ ${totals[$group]-} ]] || groups+=("$group")
	totals[$group]=$((${totals[$group]-0} + 1))
	[[ $2 != pass* ]] || native_passes[$group]=$((${native_passes[$group]-0} + 1))
	[[ $3 != pass* ]] || snucl_passes[$group]=$((${snucl_passes[$group]-0} + 1))
	[[ $3 == pass* ]] || verdict=skip

	if [[ $2 == "$3" ]]; then
		:
	elif ! is_worse "$2" "$3"; then
		differences+=("other     $line")
	elif [[ ${expected[$1]-} ]]; then
		differences+=("expected  $line (${expected[$1]})")
		verdict=skip
	else
		differences+=("WORSE     $line; see $4")
		verdict='not ok'
		worse=$((worse + 1))
	fi
	((!checks)) || echo "$verdict - $line"
}

# judge_unit UNIT NATIVE-FOLDER SNUCL-FOLDER
judge_unit() {
	local name left right
	local -A natively=() with_snucl=()

	left=$(results_of "$2" "$1")
	right=$(results_of "$3" "$1")
	load_table natively "$left"
	load_table with_snucl "$right"
	while read -r name; do
		judge "$name" "${natively[$name]-absent}" "${with_snucl[$name]-absent}" "${right%.results}.log"
	done < <(cut -f 1 "$left" "$right" | sort -u)
}

# report NATIVE-FOLDER SNUCL-FOLDER EXPECTED-FILE
report() {
	local unit group groups=() differences=() worse=0
	local -A expected=() totals=() native_passes=() snucl_passes=()

	load_table expected "$3"
	for unit in "${units[@]}"; do
		judge_unit "$unit" "$1" "$2"
	done

	printf '%-32s %7s %12s %11s\n' '' cases 'native pass' 'SnuCL pass'
	for group in "${groups[@]}"; do
		printf '%-32s %7d %12d %11d\n' "$group" "${totals[$group]}" \
			"${native_passes[$group]-0}" "${snucl_passes[$group]-0}"
	done
	((${#differences[@]} == 0)) || printf '%s\n' "${differences[@]}"
	echo "${#differences[@]} cases differ, $worse for the worse"
	((${#native_passes[@]})) || die "nothing passes natively, so nothing was compared; see $1"
	((worse == 0))
}
