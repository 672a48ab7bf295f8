# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Debian's kernels, unpacked into the cache and never installed. The one called
# debug is built there from Debian's source of 6.12, and 5.10 is Debian 11's.
#
#   $KERNEL/vmlinux    the uncompressed image
#   $KERNEL/release    its `uname -r`
#   $KERNEL/build      the headers, for make -C
#   $KERNEL/lib        the modules that a guest can use

DEBUG_CONFIG=$TOP/scripts/lib/debug.config
KERNEL_MODULES=(arch/x86/crypto crypto lib net fs/9p fs/netfs fs/fscache fs/overlayfs fs/configfs
	drivers/virtio drivers/infiniband/core drivers/infiniband/sw/rxe
	'drivers/net/virtio_net.*' 'drivers/net/net_failover.*' 'drivers/net/dummy.*'
	'drivers/net/veth.*')

# Prints the dependency of package $1 whose name matches $2.
dependency() {
	apt-cache depends "$1" 2>/dev/null | sed -n 's/^ *|\?Depends: //p' | grep -m1 -- "$2"
}

# The boot header gives the payload's place; its last four bytes are not compressed data.
extract_vmlinux() {
	local image=$1 sectors offset length decompress=xz

	sectors=$(od -An -tu1 -j $((0x1f1)) -N1 "$image")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N8 "$image")
	offset=$(((sectors + 1) * 512 + offset))
	[[ $(od -An -tx1 -j "$offset" -N1 "$image") == *fd ]] || decompress=zstd
	dd if="$image" iflag=skip_bytes,count_bytes skip="$offset" count=$((length - 4)) bs=1M \
		status=none | "$decompress" -dc
}

download_kernel() {
	local meta=linux-headers-$1-amd64 headers common kbuild

	[[ $1 == 6.12 ]] || meta=linux-headers-amd64
	headers=$(dependency "$meta" "^linux-headers-$1\\.") &&
		common=$(dependency "$headers" '-common$') &&
		kbuild=$(dependency "$headers" '^linux-kbuild') &&
		apt-get -qq -o APT::Sandbox::User="$(id -un)" download \
			"$headers" "$common" "$kbuild" "${headers/headers/image}" >&2
}

# With package lists of its own, so that this machine's apt never learns of Debian 11.
download_old_kernel() {
	local config=$PWD/apt/config

	mkdir -p apt/{lists/partial,empty}
	echo 'deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]' \
		'http://deb.debian.org/debian bullseye main' >apt/sources.list
	printf '%s "%s";\n' Dir::Etc::SourceList "$PWD/apt/sources.list" \
		Dir::Etc::SourceParts "$PWD/apt/empty" Dir::State::Lists "$PWD/apt/lists" \
		Dir::State::status /dev/null Dir::Cache "$PWD/apt" >"$config"
	APT_CONFIG=$config apt-get -qq -o APT::Sandbox::User="$(id -un)" update >&2 &&
		APT_CONFIG=$config download_kernel "$1" && rm -r apt
}

unpack_kernel() {
	local package release modules part

	for package in *.deb; do
		dpkg-deb -x "$package" all
	done
	release=$(basename all/boot/vmlinuz-*)
	release=${release#vmlinuz-}
	echo "$release" >release
	extract_vmlinux "all/boot/vmlinuz-$release" >vmlinux

	modules=all/lib/modules/$release
	[[ -d $modules/kernel ]] || modules=all/usr/lib/modules/$release
	mkdir -p "lib/modules/$release"
	cp "$modules"/modules.* "lib/modules/$release"
	for part in "${KERNEL_MODULES[@]}"; do
		(cd "$modules" && find kernel -type f \( -path "kernel/$part" -o -path "kernel/$part/*" \) \
			-exec cp -l --parents -t "$OLDPWD/lib/modules/$release" {} +)
	done
	# Emulated guests are slow to decompress.
	find lib -name '*.ko.xz' -exec xz -df {} +
	depmod -b . "$release"

	mkdir -p usr/lib
	mv all/usr/src usr
	mv all/usr/lib/linux-kbuild-* usr/lib
	ln -s "usr/src/linux-headers-$release" build
	sed -i "s|^include /usr/src|include $KERNEL/usr/src|" build/Makefile
	[[ $release != 5.10.* ]] || sed -i 's/gcc-10/gcc-12/' build/.kernelvariables
	# With this file present, kbuild would want pahole to describe the module's types.
	rm -rf build/vmlinux all ./*.deb
}

download_source() {
	apt-get -qq -o APT::Sandbox::User="$(id -un)" download linux-source-6.12 >&2
}

configure_debug_kernel() {
	local lost

	make -s -C source KCONFIG_ALLCONFIG="$DEBUG_CONFIG" allnoconfig >&2
	# Kconfig drops without a word what lacks a dependency.
	! lost=$(grep ^CONFIG "$DEBUG_CONFIG" | grep -vxFf source/.config) ||
		die "the kernel does not take these options: $lost"
}

build_debug_kernel() {
	# Kbuild would take these for its own.
	unset O MAKEFLAGS
	mkdir source
	dpkg-deb --fsys-tarfile ./*.deb | tar -xO --wildcards '*/linux-source-*.tar.xz' |
		tar -xJ -C source --strip-components=1
	configure_debug_kernel
	make -s -C source -j"$(nproc)" vmlinux modules >&2
	make -s -C source INSTALL_MOD_PATH="$PWD" modules_install >&2
	# shellcheck disable=SC2016 # for make to expand
	make -s -C source run-command \
		KBUILD_RUN_COMMAND='$(srctree)/scripts/package/install-extmod-build '"${PWD@Q}/build" >&2
	cp source/.config build
	cp source/include/config/kernel.release release
	cp source/vmlinux .
	rm -rf source ./*.deb
}

# fill_kernel DOWNLOAD PREPARE ARGUMENT
fill_kernel() (
	flock 9
	[[ ! -d $KERNEL ]] || exit 0
	say "making $KERNEL from Debian's packages"
	rm -rf "$KERNEL.partial"
	mkdir "$KERNEL.partial"
	cd "$KERNEL.partial" || exit
	# Old versions leave the archive, so stale lists name files that are gone.
	if ! "$1" "$3"; then
		update_package_lists
		"$1" "$3" || die "apt cannot fetch Debian's Linux $3"
	fi
	"$2"
	mv "$KERNEL.partial" "$KERNEL"
) 9>"$KERNEL.lock"

# Sets KERNEL to the folder of version $1, and fills it on first use.
need_kernel() {
	case $1 in
	5.10 | 6.1 | 6.12) KERNEL=$CACHE/linux-$1 ;;
	debug) KERNEL=$CACHE/linux-debug-$(grep ^CONFIG "$DEBUG_CONFIG" | sort | sha256sum | cut -c-8) ;;
	*) die "the kernel must be 5.10, 6.1, 6.12 or debug, not '$1'" ;;
	esac
	[[ ! -d $KERNEL ]] || return 0
	command -v apt-get >/dev/null || die "Debian 12's kernels are fetched with apt, which is missing"

	mkdir -p "$CACHE"
	if [[ $1 == debug ]]; then
		need_packages "${DEBUG_KERNEL_PACKAGES[@]}"
		fill_kernel download_source build_debug_kernel 6.12
	elif [[ $1 == 5.10 ]]; then
		fill_kernel download_old_kernel unpack_kernel "$1"
	else
		fill_kernel download_kernel unpack_kernel "$1"
	fi
}
