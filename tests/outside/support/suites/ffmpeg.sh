# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
#
# ffmpeg's OpenCL filters, which work on images. The digest covers every frame.

declare -A FILTERS=(
	[avgblur]=avgblur_opencl=3
	[unsharp]=unsharp_opencl
	[sobel]=sobel_opencl
	[transpose]=transpose_opencl=clock
)
FRAMES=25

suite_prepare() {
	(($# == 0)) || die "ffmpeg takes no arguments"
	need_packages ffmpeg
}

suite_identity() {
	ffmpeg -version
}

suite_units() {
	printf '%s\n' "${!FILTERS[@]}" | sort
}

suite_run() {
	local verdict=fail

	launch ffmpeg -nostdin -init_hw_device opencl=o:0.0 -filter_hw_device o \
		-f lavfi -i testsrc2=size=640x360 -frames:v "$FRAMES" \
		-vf "format=yuv420p,hwupload,${FILTERS[$1]},hwdownload,format=yuv420p" -f framemd5 frames
	if ((status == 0)) && [[ $(grep -vc '^#' frames) == "$FRAMES" ]]; then
		verdict="pass $(sha256sum <frames | cut -c 1-16)"
	fi
	result "$1" "$(unless_killed "$verdict")"
}
