# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
#
# The Khronos OpenCL-CTS. Every case has a process to itself, so that a crash or
# a hang costs only that case.

declare -A CTS_PROGRAMS=(
	[api]=api/test_api
	[atomics]=atomics/test_atomics
	[basic]=basic/test_basic
	[buffers]=buffers/test_buffers
	[compiler]=compiler/test_compiler
	[computeinfo]=computeinfo/test_computeinfo
	[events]=events/test_events
	[mem_host_flags]=mem_host_flags/test_mem_host_flags
	[multiple_device_context]=multiple_device_context/test_multiples
	[printf]=printf/test_printf
	[profiling]=profiling/test_profiling
	[subgroups]=subgroups/test_subgroups
	[svm]=SVM/test_svm
	[images_copy]=images/clCopyImage/test_cl_copy_images
	[images_fill]=images/clFillImage/test_cl_fill_images
	[images_info]=images/clGetInfo/test_cl_get_info
	[images_kernel]=images/kernel_read_write/test_image_streams
	[images_methods]=images/kernel_image_methods/test_kernel_image_methods
	[images_read_write]=images/clReadWriteImage/test_cl_read_write_images
	[images_samplerless]=images/samplerlessReads/test_samplerless_reads
)

# These run a second time with row and slice pitches, as in the suite's own quick list.
CTS_PITCHED=' images_fill images_kernel images_read_write images_samplerless '

suite_prepare() {
	local name all names=()

	[[ -d ${1-} ]] || die "cts needs the folder of a built copy"
	cts=$(realpath "$1")
	[[ ! -d $cts/test_conformance ]] || cts+=/test_conformance
	shift
	mapfile -t all < <(printf '%s\n' "${!CTS_PROGRAMS[@]}" | sort)
	while (($#)) && [[ $1 != -- ]]; do
		names+=("$1")
		shift
	done
	((${#names[@]})) || names=("${all[@]}")
	cts_options=("${@:2}") cts_suites=()
	for name in "${names[@]}"; do
		if [[ $name == images ]]; then
			mapfile -t -O "${#cts_suites[@]}" cts_suites < <(printf '%s\n' "${all[@]}" | grep ^images_)
		else
			cts_suites+=("$name")
		fi
	done
	for name in "${cts_suites[@]}"; do
		[[ ${CTS_PROGRAMS[$name]-} ]] || die "there is no suite $name; choose from ${all[*]}"
		[[ -x $cts/${CTS_PROGRAMS[$name]} ]] || die "$cts/${CTS_PROGRAMS[$name]} is not built"
	done
}

suite_identity() {
	echo "${cts_options[*]}"
	(cd "$cts" && stat -c '%n %s %Y' "${CTS_PROGRAMS[@]}") || true
}

suite_units() {
	local name cases

	for name in "${cts_suites[@]}"; do
		cases=$("$cts/${CTS_PROGRAMS[$name]}" --help |
			sed -n '/^Test names:\|default is to run the full test/,$ s/^\t\([^ ]*\)$/\1/p') || true
		[[ $cases ]] || die "$cts/${CTS_PROGRAMS[$name]} lists no cases"
		echo "$name/${cases//$'\n'/$'\n'$name/}"
		[[ $CTS_PITCHED != *" $name "* ]] || echo "$name/${cases//$'\n'/$'+pitches\n'$name/}+pitches"
	done
}

suite_run() {
	local name=${1%%/*} case=${1#*/} program options=("${cts_options[@]}") verdict

	program=$cts/${CTS_PROGRAMS[$name]}
	[[ $case != *+pitches ]] || options+=(use_pitches)
	case=${case%+pitches}
	case $name in
	compiler) cp -r "${program%/*}"/*[iI]ncludeTestDirectory . ;;
	images_kernel) options+=(CL_FILTER_NEAREST) ;;
	multiple_device_context | svm) use_two_devices ;;
	esac
	CL_CONFORMANCE_RESULTS_FILENAME=$PWD/results.json launch "$program" "${options[@]}" "$case"

	verdict=$(sed -n "s/.*\"$case\": \"\\(pass\\|fail\\|skip\\)\".*/\\1/p" results.json 2>/dev/null) || true
	# A suite that skips itself, or cannot start, may write no results.
	[[ $verdict ]] || if ((status)); then verdict=fail; else verdict=skip; fi
	result "$1" "$(unless_killed "$verdict")"
}
