#!/bin/bash
# SPDX-License-Identifier: MIT
#
# A mistake in the set-up gives one line with the cause and the fix.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/nodes.sh
. "$TOP/tests/support/nodes.sh"

readonly BARE=('cpus = none' 'gpus = none')

lines() {
	grep -cE "$2" "$SCRATCH/$1.log"
}

called_thrice() {
	(($(lines newer '^call') >= 3))
}

NODES="a=127.0.0.1:$PORT b=127.0.0.1:$((PORT + 1))"
start a 'cpu = numa'
stop a 0
check_equal "an unknown setting stops the daemon" 1 $?
check_equal "with file, line and the known settings" \
	"snucld: $SCRATCH/a.conf:11: unknown setting \"cpu\" in [node]; use one of name, listen, cpus, gpus, socket, cache, account, drain_file, workers_per_user, memory_per_user" \
	"$(<"$SCRATCH/a.log")"

start a 'cpus = 1023'
stop a 0
check_equal "a core that is not there stops it too" 1 $?
check "and is named" logged a 'cpus names core 1023.*choose from [0-9]'

must snuclctl keygen "$SCRATCH/other"
check_equal "a new key is private" 600 "$(stat -c %a "$SCRATCH/other")"
check_fails "and is never overwritten" 'exists; remove it' snuclctl keygen "$SCRATCH/other"
start a "${BARE[@]}"
start b "${BARE[@]}" '[cluster]' 'key = other'
for pair in a:b b:a; do
	node=${pair%:*} other=${pair#*:}
	check "$node shows that the key of $other is wrong" \
		eventually shows "$node" "^$other: it has a different cluster key; copy one key file"
	check "and its state" shows "$node" "^$other +refused"
done
check_equal "each logs it once" '1 1' "$(lines a key) $(lines b key)"
stop b

spawn newer "$O/tests/cluster/support/newer-node" "$SCRATCH/key" $((PORT + 1))
check "a wrong protocol version is shown" \
	eventually shows a '^b: it speaks protocol version 3 and this node version 2; install the same'
must eventually called_thrice
check_equal "and logged once in three tries" 1 "$(lines a 'protocol version')"
stop newer

NODES="c=127.0.0.1:$((PORT + 1))" start c "${BARE[@]}"
check "another node at the address is named" eventually shows a '^b: the node at its address is c; correct'
stop c

mkdir "$SCRATCH/empty"
OCL_ICD_VENDORS=$SCRATCH/empty start b
check "a missing driver is shown on other nodes" eventually shows a '^b: no OpenCL driver .*install'
check_equal "and logged once" 1 "$(lines b 'no OpenCL driver')"
check_fails "an application is told too" 'b: no OpenCL driver' on a "$O/tests/support/programs/holder" b
stop b

start b '[cluster]' 'encrypt = always'
must eventually shows a '^b +up|^b: the kernel'
if grep -qsw tls /proc/sys/net/ipv4/tcp_available_ulp; then
	check "one node's wish for encryption is enough" shows a '^b +up .* tcp\+tls'
else
	check "a kernel without TLS is refused" shows a '^b: the kernel of . has no TLS; run modprobe tls'
fi

# FIPS mode refuses the same cipher, but only a GnuTLS that was built for it has one.
printf '%s\n' '[overrides]' 'tls-disabled-cipher = CHACHA20-POLY1305' >"$SCRATCH/policy"
for command in "snucld --config $SCRATCH/b.conf" 'snuclrun -n 1 true' 'snuclctl doctor'; do
	# shellcheck disable=SC2086
	check_fails "${command%% *} names a policy that forbids the cipher" 'policy for GnuTLS forbids .*ChaCha20' \
		on none env GNUTLS_SYSTEM_PRIORITY_FILE="$SCRATCH/policy" $command
done

check_fails "snuclctl says when there is no daemon" 'no snucld answers at .*; start it' on none snuclctl
