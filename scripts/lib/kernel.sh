# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Debian's kernels, unpacked into the cache and never installed.
#
#   $KERNEL/vmlinux    the uncompressed image
#   $KERNEL/release    its `uname -r`
#   $KERNEL/build      the headers, for make -C
#   $KERNEL/lib        the modules that a guest can use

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

	[[ $1 != 6.1 ]] || meta=linux-headers-amd64
	headers=$(dependency "$meta" "^linux-headers-$1\\.") &&
		common=$(dependency "$headers" '-common$') &&
		kbuild=$(dependency "$headers" '^linux-kbuild') &&
		apt-get -qq -o APT::Sandbox::User="$(id -un)" download \
			"$headers" "$common" "$kbuild" "${headers/headers/image}" >&2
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
	# With this file present, kbuild would want pahole to describe the module's types.
	rm -rf build/vmlinux all ./*.deb
}

# Sets KERNEL to the folder of version $1, and fills it on first use.
need_kernel() {
	[[ $1 == 6.1 || $1 == 6.12 ]] || die "the kernel must be 6.1 or 6.12, not '$1'"
	KERNEL=$CACHE/linux-$1
	[[ ! -d $KERNEL ]] || return 0
	command -v apt-get >/dev/null || die "Debian 12's kernels are fetched with apt, which is missing"

	mkdir -p "$CACHE"
	(
		flock 9
		[[ ! -d $KERNEL ]] || exit 0
		say "fetching Debian's Linux $1 into $KERNEL"
		rm -rf "$KERNEL.partial"
		mkdir "$KERNEL.partial"
		cd "$KERNEL.partial" || exit
		# Old versions leave the archive, so stale lists name files that are gone.
		if ! download_kernel "$1"; then
			update_package_lists
			download_kernel "$1" || die "apt cannot fetch Debian 12's Linux $1"
		fi
		unpack_kernel
		mv "$KERNEL.partial" "$KERNEL"
	) 9>"$KERNEL.lock"
}
