#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The module compiles against the newest headers that Debian's mirror has: experimental's
# or unstable's, or if its copy of them has expired, those of the newest release and its backports.
# They need their own compiler, so this uses a chroot.
# SUITES='trixie trixie-backports' names a release, and the suite that adds to it.
#
# host: it loads nothing
# full: it downloads a system
# timeout: 3600
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=scripts/lib/common.sh
. "$TOP/scripts/lib/common.sh"
# shellcheck source=scripts/lib/packages.sh
. "$TOP/scripts/lib/packages.sh"
# shellcheck source=tests/support/image.sh
. "$TOP/tests/support/image.sh"

readonly MIRROR=http://deb.debian.org/debian

# Through apt, which knows this machine's proxy.
is_current() {
	local expiry

	/usr/lib/apt/apt-helper -o APT::Sandbox::User="$(id -un)" download-file \
		"$MIRROR/dists/$1/InRelease" "$SCRATCH/$1" >/dev/null 2>&1 || return
	expiry=$(sed -n 's/^Valid-Until: //p' "$SCRATCH/$1")
	(($(date +%s -d "${expiry:-tomorrow}") > EPOCHSECONDS))
}

if [[ -z ${SUITES-} ]]; then
	SUITES='unstable experimental'
	is_current unstable && is_current experimental || SUITES='trixie trixie-backports'
fi
read -r RELEASE EXTRA <<<"$SUITES"
readonly ROOT=$CACHE/debian-$RELEASE

make_root() {
	need_folder "$ROOT" bootstrap "$ROOT.partial" "$RELEASE" make,binutils || return
	printf 'deb %s %s main\n' "$MIRROR" "$RELEASE" "$MIRROR" "$EXTRA" |
		as_root tee "$ROOT/etc/apt/sources.list" >/dev/null
	# The headers' own package would bring the kernel's image too.
	# shellcheck disable=SC2016
	as_root chroot "$ROOT" sh -ec 'cd /tmp
		apt-get -qq update
		headers=$(apt-cache -t "$0" depends linux-headers-amd64 | grep -m1 -o "linux-headers-[0-9].*")
		apt-get -qq -y -t "$0" --no-install-recommends install \
			$(apt-cache depends "$headers" | sed -n "/linux-image/d; s/^ *Depends: \([a-z]\)/\1/p")
		apt-get -qq download "$headers"
		dpkg -i --force-depends linux-headers-*.deb
		touch /complete' "$EXTRA"
}

need_packages mmdebstrap
[[ -e $ROOT/complete ]] || check "Debian's newest headers are fetched" make_root
[[ -e $ROOT/complete ]] || exit
headers=$(basename "$ROOT"/usr/src/linux-headers-*-amd64)
as_root rm -rf "$ROOT/srv/snucl"
as_root mkdir "$ROOT/srv/snucl"
as_root cp -r "$TOP/Kbuild" "$TOP/kmod" "$ROOT/srv/snucl"
check "the module compiles against $headers with W=1 and -Werror" \
	as_root unshare --pid --fork --mount-proc="$ROOT/proc" chroot "$ROOT" \
	make -s -k -j"$(nproc)" -C "/usr/src/$headers" M=/srv/snucl W=1 KCFLAGS=-Werror CONFIG_DEBUG_INFO_BTF_MODULES= modules
check "and links" test -s "$ROOT/srv/snucl/snucl.ko"
