# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# What must hold of an installation, however it was made. Include this after guests.sh.

check_without_cluster() {
	check_equal "with no configuration, no daemon runs" inactive "$(on node0 'systemctl is-active snucld')"
	check "and no module is loaded" on node0 'test ! -e /sys/module/snucl'
	check_equal "other programs still get their driver first" \
		$'Portable Computing Language\nSnuCL' "$(must on node0 'clinfo -l 2>&1' | sed -n 's/^Platform #.: //p')"
}

lists_cluster() {
	[[ $(on "$1" 'runuser -u member -- snuclrun clinfo -l' | grep -c 'Device #') == 2 ]]
}

check_cluster() {
	check "snuclctl makes a key" on node0 'snuclctl keygen'
	on node0 'cat /etc/snucl/cluster.key' | on node1 'install -D -m 600 /dev/stdin /etc/snucl/cluster.key'
	on_both 'printf "[cluster]\nnodes = node0 node1\ntimeout = 60\n[node]\nmemory_per_user = 1G\n" >/etc/snucl/snucl.conf'
	check "the group exists" on_both 'useradd -m -u 2000 -G snucl member && useradd outsider'
	check "modprobe finds the module" on node0 'modprobe snucl'
	check "the unit starts" on_both 'systemctl start snucld'
	check "clinfo lists the cluster on node0" eventually lists_cluster node0
	check "and on node1, where the unit loaded the module" eventually lists_cluster node1
	check_equal "udev names and grants the other node's device" 'snucl 660' \
		"$(on node0 'stat -Lc "%G %a" /dev/snucl/by-node/node1/cpu0')"
	check_equal "an outsider gets no device" 0 \
		"$(must on node0 'runuser -u outsider -- snuclrun clinfo -l' | grep -c 'Device #')"
	check_match "traffic is encrypted" '^node1 +up .* tcp\+tls' "$(must on node0 snuclctl)"
	give node0 /opt "$O/tests/support/programs/mover"
	check "a member's job runs on both" on node0 'runuser -u member -- snuclrun /opt/mover 1'
	on node0 'runuser -l member -c "mkdir .ssh; ssh-keygen -q -t ed25519 -N \"\" -f .ssh/id_ed25519; echo node1 >hosts"'
	on node0 'cat ~member/.ssh/id_ed25519.pub' | on node1 'install -D -m 644 /dev/stdin ~member/.ssh/authorized_keys'
	check_match "a private cluster over ssh is encrypted too" '^node1 +up .* tcp\+tls' "$(must on node0 'runuser -l member -c \
		"SNUCL_SSH=\"ssh -oStrictHostKeyChecking=no\" snuclrun --hostfile hosts --timeout 60 snuclctl"')"
	check "doctor finds no fault" on node0 'runuser -u member -- snuclctl doctor'
	check "the unit reloads" on node1 'systemctl reload snucld'
	check_equal "the unit lets snucld limit each user's memory" +memory \
		"+$(on node1 'cat /sys/fs/cgroup/system.slice/snucld.service/cgroup.subtree_control')"
	check "the unit stops" on_both 'systemctl stop snucld'
	check "and lets go of the module" on_both 'modprobe -r snucl'
	check_equal "no kernel complained" '' "$(must on_both dmesg | grep -E 'WARNING:|BUG[: ]|Oops')"
}
