#!/bin/bash
# SPDX-License-Identifier: MIT
#
# make install gives a tree that works by itself, and make uninstall takes it away.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

prefix=$SCRATCH/prefix stage="$SCRATCH/it's staged"

# The programs are taken as they are.
run_make() {
	make -s -C "$TOP" -o all O="$O" "$@"
}

files_in() {
	find "$1" ! -type d -printf '%P\n' | sort
}

check "it installs under DESTDIR" run_make install DESTDIR="$stage" PREFIX=/usr
check_equal "the ICD file names the final place" /usr/lib/libsnucl.so.1 \
	"$(<"$stage/etc/OpenCL/vendors/snucl.icd")"
check "and so does the unit" grep -x ExecStart=/usr/bin/snucld "$stage/usr/lib/systemd/system/snucld.service"
check_equal "no file names the stage" '' "$(grep -rlF "$SCRATCH" "$stage")"
check "it uninstalls from there" run_make uninstall DESTDIR="$stage" PREFIX=/usr
check_equal "and leaves no file" '' "$(files_in "$stage")"
check_fails "a relative prefix is refused" 'absolute path' run_make install DESTDIR="$stage" PREFIX=usr

umask 077
check "it installs under a private prefix" run_make install PREFIX="$prefix"
umask 022
check "with the ICD file inside it" test -s "$prefix/etc/OpenCL/vendors/snucl.icd"
check_equal "all may read it, whatever the umask" '' "$(find "$prefix" ! -perm -o=r)"
export PATH=$prefix/bin:/usr/bin:/bin PKG_CONFIG_PATH=$prefix/lib/pkgconfig
version=$(must pkg-config --modversion snucl)
check_equal "the programs, DKMS and Debian agree on the version" "$version $version $version" \
	"$(must snucld --version | cut -d' ' -f2) $(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' \
		"$prefix/src/snucl-$version/dkms.conf") $(sed -n '1s/.*(\(.*\)).*/\1/p' "$TOP/debian/changelog")"
check_equal "the module's source is whole" "$(files_in "$TOP/kmod" | grep '\.[ch]$')" \
	"$(files_in "$prefix/src/snucl-$version/kmod")"

# shellcheck disable=SC2016
check_equal "snuclrun shows the installed library" "$prefix/lib/libsnucl.so.1" \
	"$(must snuclrun sh -c 'cat "$OCL_ICD_VENDORS"/*')"
check "a job runs on the installed programs" snuclrun -n 2 "$O/tests/support/programs/mover" 1

cat >"$SCRATCH/user.c" <<'EOF'
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext_snucl.h>
int main(void)
{
	cl_platform_id platform;

	return clGetPlatformIDs(1, &platform, NULL) ||
	       clEnqueueBroadcastBuffer(0, 0, 0, 0, 0, 0, 0, 0, 0, 0) == CL_SUCCESS;
}
EOF
read -ra flags < <(must pkg-config --cflags --libs snucl)
check "pkg-config's flags build a program" cc -o "$SCRATCH/user" "$SCRATCH/user.c" "${flags[@]}"
check "which reaches the collectives" env LD_LIBRARY_PATH="$prefix/lib" snuclrun -n 1 "$SCRATCH/user"

SNUCL_SOCKET=$SCRATCH/none OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors \
	must strace -f -o "$SCRATCH/calls" clinfo -l >"$SCRATCH/listed" 2>&1
check_equal "with no cluster it is an empty platform, and silent" 'Platform #0: SnuCL' "$(<"$SCRATCH/listed")"
check_equal "that starts no thread, waits for nothing and uses no network" '' \
	"$(grep -E '^[0-9]+ +(clone|v?fork|p?poll|epoll_|.*sleep)|AF_INET' "$SCRATCH/calls")"

for program in snuclrun snuclctl snucld snuclc; do
	page=$(echo "$prefix"/share/man/man?/"$program".?)
	check_equal "the manual of $program is well formed" '' "$(must groff -man -ww -z "$page" 2>&1)"
	completion=$prefix/share/bash-completion/completions/$program
	missing=''
	for word in $(must "$program" --help | grep -oE -- '--[a-z-]+|^  [a-z]+ '); do
		sed 's/\\-/-/g' "$page" | grep -qF -- "$word" || missing+=" $word"
		[[ ! -e $completion ]] || grep -qF -- "$word" "$completion" || missing+=" $word"
	done
	check_equal "it and the completion have all that --help has" '' "$missing"
done
page=$prefix/share/man/man5/snucl.conf.5
check_equal "the manual of snucl.conf has every setting" '' "$(must snucld --check -c /dev/null |
	sed -n 's/ =.*//p' | while read -r name; do grep -q "^\.B $name$" "$page" || echo "$name"; done)"

touch "$prefix/bin/another"
check "it uninstalls" run_make uninstall PREFIX="$prefix"
check_equal "and leaves only what was not its own" bin/another "$(files_in "$prefix")"
