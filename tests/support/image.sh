# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Debian systems made from the archive into the cache, with nothing of SnuCL in them.
# Include this after scripts/lib/common.sh and packages.sh.

readonly IMAGE=$CACHE/debian-12 BATCH_ROOT=$CACHE/debian-12-batch
readonly IMAGE_PACKAGES=(systemd-sysv udev dbus kmod iproute2 procps openssh-server
	linux-image-amd64 linux-headers-amd64 dkms clinfo pocl-opencl-icd clang-15
	ocl-icd-opencl-dev pkgconf libhwloc15 libgnutls30 jq)

# bootstrap FOLDER SUITE PACKAGES [OPTION]...
bootstrap() {
	as_root mmdebstrap --quiet --variant=apt --include="$3" \
		--dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt=force-unsafe-io "${@:4}" "$2" "$1"
}

# What a site would set: addresses by MAC, names, and a key for root.
write_site_files() {
	local number

	mkdir -p site/etc/{systemd/network,initramfs-tools/conf.d} site/root/.ssh
	ssh-keygen -q -t ed25519 -N '' -C '' -f key
	cp key.pub site/root/.ssh/authorized_keys
	printf '%s\n' MODULES=list 'COMPRESSLEVEL=1' >site/etc/initramfs-tools/conf.d/guest
	printf '%s\n' virtio_pci virtio_blk ext4 crc32c_generic >site/etc/initramfs-tools/modules
	printf '%s\n' '127.0.0.1 localhost' '10.77.0.1 node0' '10.77.0.2 node1' >site/etc/hosts
	for number in 1 2 3; do
		printf '%s\n' '[Match]' "MACAddress=52:54:00:77:00:0$number" '[Network]' \
			LinkLocalAddressing=no \
			"Address=$( ((number == 3)) && echo 10.0.2.15 || echo "10.77.0.$number")/24" \
			>"site/etc/systemd/network/$number.network"
	done
}

make_image() {
	local IFS=,

	write_site_files
	# shellcheck disable=SC2016
	bootstrap root bookworm "${IMAGE_PACKAGES[*]}" --dpkgopt=force-confold \
		--setup-hook='cp -r site/. "$1"' \
		--customize-hook='rm -f "$1/etc/hostname"' \
		--customize-hook='chroot "$1" systemctl enable systemd-networkd' || return
	truncate -s 4G disk
	as_root mke2fs -q -t ext4 -d root disk || return
	as_root cat root/boot/vmlinuz-* | cat >vmlinuz
	as_root cat root/boot/initrd.img-* | cat >initrd
	as_root rm -rf --one-file-system root site
}

# need_folder FOLDER COMMAND...: unless it exists, the command fills it.
need_folder() {
	mkdir -p "$CACHE"
	(
		flock 9
		[[ ! -d $1 ]] || exit 0
		say "making $1"
		as_root rm -rf --one-file-system "$1.partial"
		mkdir "$1.partial" && cd "$1.partial" && "${@:2}" && mv "$1.partial" "$1"
	) 9>"$1.lock"
}

need_image() {
	need_packages mmdebstrap e2fsprogs openssh-client qemu-system-x86
	need_folder "$IMAGE" make_image
}

need_batch_root() {
	need_packages mmdebstrap iproute2 procps
	need_folder "$BATCH_ROOT" bootstrap "$BATCH_ROOT.partial" bookworm \
		slurm-wlm,openssh-server,pocl-opencl-icd,ocl-icd-libopencl1,jq
}
