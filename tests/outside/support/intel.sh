# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Intel's OpenCL driver for x86 CPUs, which Debian lacks.

INTEL=${XDG_CACHE_HOME:-$HOME/.cache}/snucl/intel

install_intel() {
	local name

	command -v micromamba >/dev/null || { echo "install micromamba, to fetch Intel's driver with" >&2 && return 1; }
	echo "fetching intel-opencl-rt from conda-forge into $INTEL" >&2
	rm -rf "$INTEL"
	micromamba create -q -y -p "$INTEL/packages" -c conda-forge intel-opencl-rt >&2 || return
	# Only these may come from there; its ICD loader and hwloc would replace the system's.
	mkdir "$INTEL/lib" "$INTEL/vendors"
	for name in libgcc_s.so.1 libstdc++.so.6 libtbb.so.12 libtbbmalloc.so.2; do
		ln -s "../packages/lib/$name" "$INTEL/lib/$name"
	done
	echo "$INTEL/packages/lib/intel-ocl-cpu/libintelocl.so" >"$INTEL/vendors/intel.icd"
}

# Makes it the only driver of this shell's programs and of their private clusters.
use_intel() {
	[[ -s $INTEL/vendors/intel.icd ]] || install_intel || return
	unset OCL_ICD_FILENAMES
	export OCL_ICD_VENDORS=$INTEL/vendors/
	export LD_LIBRARY_PATH=$INTEL/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}
