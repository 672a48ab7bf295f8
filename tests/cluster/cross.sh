#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Everything builds for arm64 and ppc64el, and an x86 program uses a worker of
# each, under QEMU, if Debian has PoCL for it.
#
# full: it fetches two sets of Debian's libraries, and emulates their compilers
# timeout: 3600
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=scripts/lib/common.sh
. "$TOP/scripts/lib/common.sh"
. "$TOP/scripts/lib/packages.sh"

source='kernel void k(global uint *out) {
#if defined(__x86_64__)
	*out = *out * 10 + 1;
#else
	*out = *out * 10 + 2;
#endif
}'

# snuclrun's daemons start the worker that is beside them.
mkdir "$SCRATCH/bin"
cp "$O"/bin/{snuclrun,snucld} "$SCRATCH/bin"
cp "$O/tests/cluster/support/emulating-worker" "$SCRATCH/bin/snucl-worker"
ln -s "$O"/{lib,vendors} "$SCRATCH"
need_packages qemu-user

# with_emulated RANK COMMAND...: on three nodes. QEMU does not redirect access(),
# so PoCL must be loaded by its real path, from which it finds its files.
with_emulated() {
	EMULATED_FOLDER=/$1.work/ EMULATED_WORKER=$O/$architecture/bin/snucl-worker EMULATOR=$emulator \
		NATIVE_WORKER=$O/bin/snucl-worker QEMU_LD_PREFIX=$root QEMU_CPU=$processor \
		QEMU_SET_ENV=LD_LIBRARY_PATH=$(echo "$root"/usr/lib/*-linux-gnu) \
		PATH=$PATH:$SCRATCH/bin "$SCRATCH/bin/snuclrun" -n 3 -- "${@:2}"
}

# PoCL links each kernel, and looks for a linker under this name first.
provide_linker() {
	local linker=$SCRATCH/bin/$family-unknown-linux-gnu-ld

	cat >"$linker" <<-END
		#!/bin/sh
		exec $family-linux-gnu-ld --sysroot="$root" -L"$root"/usr/lib/gcc/$family-linux-gnu/12 \
			-L"$root"/usr/lib/$family-linux-gnu -L"$root"/lib/$family-linux-gnu "\$@"
	END
	chmod +x "$linker"
}

while read -r architecture family emulator processor machine; do
	root=$CACHE/root-$architecture
	check "$architecture: it builds" "$TOP/scripts/cross-build" "$architecture"
	for file in module/snucl.ko lib/libsnucl.so.1 bin/{snucld,snuclc}; do
		check_match "$architecture: $file" "Machine: *$machine" \
			"$(must readelf -h "$O/$architecture/$file")"
	done
	if ! compgen -G "$root/etc/OpenCL/vendors/*.icd" >/dev/null; then
		skip "$architecture: a job" "Debian has no PoCL for it"
		continue
	fi
	provide_linker
	check_equal "$architecture: a buffer goes from x86 to it and back" "1 12 121" \
		"$(must with_emulated 1 "$O/tests/cluster/support/builder" "$source" '' </dev/null |
			sed -n 's/^word: //p' | xargs)"
	check "$architecture: it runs SPIR-V and program files" \
		with_emulated 2 "$O/tests/api/il" 'every_route*' </dev/null
done <<'END'
arm64 aarch64 qemu-aarch64 cortex-a57 AArch64
ppc64el powerpc64le qemu-ppc64le power8 PowerPC64
END
