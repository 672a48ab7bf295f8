#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Where a vendor's RDMA stack has replaced ib_core, make and DKMS build against that. A stand-in
# has its layout, headers that leave a mark in the module, and other versions of the symbols.
#
# host: it loads nothing
# full: it builds the module twice, and installs DKMS
# timeout: 1200
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=scripts/lib/common.sh
. "$TOP/scripts/lib/common.sh"
# shellcheck source=scripts/lib/packages.sh
. "$TOP/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/kernel.sh
. "$TOP/scripts/lib/kernel.sh"

need_packages "${MODULE_PACKAGES[@]}" dkms
need_kernel 6.1
release=$(<"$KERNEL/release")
version=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$TOP/dkms.conf")
readonly SOURCE=$SCRATCH/snucl-$version
export OFA_ROOT=$SCRATCH/ofa_kernel

# make_stand_in FOLDER MARK: the mark is eight hexadecimal digits, and every symbol's version.
make_stand_in() {
	mkdir -p "$1"/include/{linux,rdma}
	echo "#define VENDOR_MARK \"$2\"" >"$1/include/linux/compat-2.6.h"
	printf '%s\n' '#pragma once' '#include_next <rdma/rw.h>' '#include <linux/module.h>' \
		'MODULE_INFO(vendor_mark, VENDOR_MARK);' >"$1/include/rdma/rw.h"
	sed -n "s|^0x[0-9a-f]*\(.*\)drivers/infiniband/core/|0x$2\1/build/vendor/|p" \
		"$KERNEL/build/Module.symvers" >"$1/Module.symvers"
}

# Prints the mark of the headers, and the versions of a symbol of ib_core and of rdma_cm.
marks_of() {
	modinfo -F vendor_mark "$1" | sort -u
	modprobe --dump-modversions "$1" | awk '$2 ~ /^(ib_register_client|rdma_connect)$/ { print $1 }'
}

# chosen_tree [VARIABLE=VALUE]...
chosen_tree() {
	# shellcheck disable=SC2016
	make -s -f "$TOP/Kbuild" KERNELRELEASE="$release" --eval 'show: ; @echo $(OFA_KERNEL)' "$@" show
}

run_dkms() {
	dkms --dkmstree "$SCRATCH/dkms" --sourcetree "$SCRATCH" --installtree "$SCRATCH/modules" "$@"
}

check_equal "without a vendor's stack, the kernel's is used" '' "$(must chosen_tree)"
make_stand_in "$OFA_ROOT/x86_64/another-release" 11111111
ln -s x86_64/another-release "$OFA_ROOT/default"
check_equal "its default tree is the last resort" "$OFA_ROOT/default" "$(must chosen_tree)"
check_equal "which can be turned down" '' "$(must chosen_tree OFA_KERNEL=)"
check_fails "a tree that was never built is refused" 'has no Module.symvers' \
	chosen_tree OFA_KERNEL="$SCRATCH"

mkdir -p "$SOURCE" "$SCRATCH"/{dkms,modules,plain}
cp -r "$TOP"/{Kbuild,kmod,dkms.conf} "$SOURCE"
cp -r "$TOP"/{Kbuild,kmod} "$SCRATCH/plain"

make_stand_in "$OFA_ROOT/x86_64/$release" 22222222
check "make builds the module" env -u O make -s -C "$KERNEL/build/" -j"$(nproc)" M="$SCRATCH/plain" \
	KCFLAGS=-Werror CONFIG_DEBUG_INFO_BTF_MODULES= modules
check_equal "against this kernel's tree" '22222222 0x22222222 0x22222222' \
	"$(must marks_of "$SCRATCH/plain/snucl.ko" | xargs)"

make_stand_in "$OFA_ROOT-dkms/x86_64/$release" 33333333
unset O
check "DKMS builds the module" run_dkms build "snucl/$version" -k "$release" \
	--kernelsourcedir "$KERNEL/build/"
check_equal "against the tree that DKMS made" '33333333 0x33333333 0x33333333' \
	"$(must marks_of "$SCRATCH/dkms/snucl/$version/$release"/*/module/snucl.ko* | xargs)"

mkdir "$SCRATCH/dkms/mlnx-ofed-kernel"
# shellcheck disable=SC2016
check_equal "and for a new kernel waits for the vendor's modules" mlnx-ofed-kernel \
	"$(dkms_tree=$SCRATCH/dkms bash -c '. "$0" && echo "${BUILD_DEPENDS[*]}"' "$TOP/dkms.conf")"
