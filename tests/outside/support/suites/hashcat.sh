# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
#
# hashcat recovers a password that this test chose. Its kernels include headers
# through macros, and it saves and loads their binaries.

PASSWORD=snucl

suite_prepare() {
	(($# == 0)) || die "hashcat takes no arguments"
	need_packages hashcat
}

suite_identity() {
	hashcat --version
}

suite_units() {
	echo md5
}

# recover CASE DEVICES
recover() {
	local hash verdict=fail

	hash=$(printf %s "$PASSWORD" | md5sum)
	rm -f found
	launch hashcat --backend-ignore-cuda --backend-ignore-hip --force -D 1,2 -d "$2" -m 0 -a 3 \
		--potfile-disable --outfile found --outfile-format 2 "${hash%% *}" '?l?l?l?l?l'
	[[ $status != 0 || $(cat found) != "$PASSWORD" ]] || verdict=pass
	result "md5/$1" "$(unless_killed "$verdict")"
}

saved_kernels() {
	stat -c '%n %s %y' hashcat/kernels/*.kernel 2>/dev/null || true
}

suite_run() {
	local saved verdict=skip

	use_two_devices
	export POCL_CACHE_DIR=${POCL_CACHE_DIR:-$CACHE/compare/pocl}
	export HOME=$PWD XDG_CACHE_HOME=$PWD XDG_DATA_HOME=$PWD
	recover first 1
	recover second 2
	recover both 1,2

	saved=$(saved_kernels)
	recover again 1,2
	if [[ $saved ]]; then
		verdict=fail
		[[ $saved != "$(saved_kernels)" ]] || verdict=pass
	fi
	result md5/binaries-reused "$verdict"
}
