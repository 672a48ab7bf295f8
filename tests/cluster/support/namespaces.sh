# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
#
# Runs the script again, with "inside" before its arguments, on node0 of two daemons in network
# namespaces of its own. Include this after check.sh, having set TIMEOUT.
# shellcheck source=tests/support/debian-programs.sh
. "$TOP/tests/support/debian-programs.sh"

if [[ ${1-} != inside ]]; then
	namespaces=(unshare --map-root-user --net --pid --fork --kill-child --mount-proc)
	if ! refusal=$("${namespaces[@]}" ip link add type veth 2>&1); then
		skip "the faults" "this machine gives no network namespace with a veth: $refusal"
		exit
	fi
	share_cache_with_guests
	"${namespaces[@]}" "$0" inside "$@"
	exit
fi

# Root's daemon would change to a user that these namespaces do not have.
readonly ORDINARY=(unshare --map-user=1000 --map-group=1000)
readonly AS_USER=(env SNUCL_SOCKET="$SCRATCH/node0.sock" OCL_ICD_VENDORS="$O/vendors")
# shellcheck source=tests/support/faults.sh
. "$TOP/tests/support/faults.sh"

on_node1() {
	nsenter --target "$far" --net "$@"
}

signal_node1() {
	local name

	for name in "${@:2}"; do
		pkill "-$1" --ns "$far" --nslist net -x "$name"
	done
}

start_node1() {
	(on_node1 "${ORDINARY[@]}" snucld --config "$SCRATCH/node1.conf" >>"$SCRATCH/log" 2>&1 &)
}

# A port that leaves the switch drops frames, and tells neither node.
cut_link() {
	ip link set port nomaster
}

mend_link() {
	ip link set port master switch
}

has_own_network() {
	[[ $(readlink "/proc/$far/ns/net") != "$(readlink /proc/self/ns/net)" ]]
}

unshare --net sleep infinity &
far=$!
must eventually has_own_network
printf '%s\n' 'link set lo up' 'link add switch address 52:54:00:77:00:01 up type bridge' \
	'link add anchor up master switch type veth peer spare' 'link set spare up' \
	"link add port up master switch type veth peer eth0 netns $far" \
	'address add 10.77.0.1/24 dev switch' | ip -batch - || exit
printf '%s\n' 'link set lo up' 'link set eth0 up' 'address add 10.77.0.2/24 dev eth0' | must on_node1 ip -batch -

must snuclctl keygen "$SCRATCH/key"
for node in node0 node1; do
	printf '%s\n' '[cluster]' 'nodes = node0=10.77.0.1 node1=10.77.0.2' 'key = key' 'encrypt = never' \
		"timeout = $TIMEOUT" '[node]' "name = $node" "socket = $node.sock" 'gpus = none' >"$SCRATCH/$node.conf"
done
"${ORDINARY[@]}" snucld --config "$SCRATCH/node0.conf" >>"$SCRATCH/log" 2>&1 &
start_node1
eventually is_whole 2>/dev/null || exit

show_log_on_failure() {
	# shellcheck disable=SC2154 # check.sh counts them.
	((check_failures == 0)) || sed 's/^/# /' "$SCRATCH/log"
}
at_exit show_log_on_failure
