# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
#
# The Debian 12 packages that each job needs. None of them touches /boot.

BUILD_PACKAGES=(gcc make libc6-dev pkgconf ocl-icd-opencl-dev libgnutls28-dev libhwloc-dev
	libjson-c-dev clang-15 llvm-15-dev pocl-opencl-icd)
MODULE_PACKAGES=(gcc gcc-12 make libc6-dev libelf1 libssl3 kmod sparse xz-utils zstd)
DEBUG_KERNEL_PACKAGES=(bc bison flex libelf-dev)
LAB_PACKAGES=("${MODULE_PACKAGES[@]}" qemu-system-x86 busybox-static cpio iproute2 procps socat
	udev)
DEMO_PACKAGES=(clinfo libpng-dev)
# The run time of the sanitizers and libFuzzer, and the symbolizer.
SANITIZER_PACKAGES=(libclang-common-15-dev llvm-15)
TEST_PACKAGES=("${DEMO_PACKAGES[@]}" libcmocka-dev libclblast-dev clpeak python3-pyopencl strace jq nftables
	llvm-spirv-15 spirv-tools libclc-15 lld-15 rocm-device-libs groff-base "${SANITIZER_PACKAGES[@]}")
COMPARE_PACKAGES=(piglit clblast-tests hashcat ffmpeg python3-pytest)
BENCH_PACKAGES=(python3 libclblast-dev iproute2 hashcat clpeak perftest iperf3)
LINT_PACKAGES=(git mypy clang-format clang-tidy shellcheck)

is_debian_12() {
	grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		command -v sudo >/dev/null || die "there is no sudo; run this as root first: $*"
		sudo "$@"
	fi
}

update_package_lists() {
	say "updating apt's package lists"
	# One broken third-party source fails the update but leaves Debian's lists usable.
	as_root apt-get -qq update >&2 || say "some package lists could not be updated"
}

need_packages() {
	local package installed missing=()

	if ! is_debian_12; then
		[[ ${SNUCL_PACKAGES_LISTED-} ]] ||
			say "this is not Debian 12, so nothing is installed for you;" \
				"the equivalents of these packages are needed: $*"
		export SNUCL_PACKAGES_LISTED=1
		return
	fi
	installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null) || true
	for package; do
		[[ $installed$'\n' == *$'\n'"installed $package"$'\n'* ||
			$installed$'\n' == "installed $package"$'\n'* ||
			" ${missing[*]} " == *" $package "* ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0

	say "installing ${missing[*]}"
	update_package_lists
	# Triggers stay on, but udev and busybox must not rebuild the running system's initramfs.
	as_root env DEBIAN_FRONTEND=noninteractive INITRD=No \
		apt-get -qq -y -o DPkg::Lock::Timeout=600 --no-install-recommends --no-remove \
		install "${missing[@]}" >&2 ||
		die "could not install ${missing[*]}"
}
