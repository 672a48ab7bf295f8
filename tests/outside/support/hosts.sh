# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016
#
# Three hosts, node0 to node2, as network namespaces that share one Debian 12 root with
# SnuCL installed, and run its sshd, munge and Slurm. Include this after check.sh, as root in
# namespaces of the test's own, so that all of it ends with the test.

readonly ROOT=$SCRATCH/root

# inside NODE COMMAND...
inside() {
	nsenter --net="$SCRATCH/$1.net" --uts="$SCRATCH/$1.uts" \
		env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin chroot "$ROOT" "${@:2}"
}

# as_user LINE: for the shell of an ordinary user on node0.
as_user() {
	inside node0 runuser -l user -c "$1"
}

unmount_all() {
	umount -l "$ROOT" "$SCRATCH/layer" "$SCRATCH"/node*.{net,uts}
}

# mount_root BASE
mount_root() {
	mkdir "$ROOT" "$SCRATCH/layer"
	mount -t tmpfs tmpfs "$SCRATCH/layer"
	mkdir "$SCRATCH"/layer/{upper,work}
	mount -t overlay overlay -o "lowerdir=$1,upperdir=$SCRATCH/layer/upper,workdir=$SCRATCH/layer/work" "$ROOT"
	at_exit unmount_all
	mount -t proc proc "$ROOT/proc"
	mount -t sysfs -o ro sysfs "$ROOT/sys"
	make -s -C "$TOP" -o all O="$O" install DESTDIR="$ROOT"
	install -t "$ROOT/usr/local/bin" "$O/tests/support/programs/mover" "$O/tests/support/programs/holder"
}

make_hosts() {
	local number

	ip link add switch up type bridge
	echo '127.0.0.1 localhost' >"$ROOT/etc/hosts"
	for number in 0 1 2; do
		touch "$SCRATCH/node$number".{net,uts}
		unshare --net="$SCRATCH/node$number.net" --uts="$SCRATCH/node$number.uts" hostname "node$number"
		ip link add "port$number" up master switch type veth peer eth0 netns "$SCRATCH/node$number.net"
		printf '%s\n' 'link set lo up' 'link set eth0 up' "address add 10.77.0.$((number + 1))/24 dev eth0" |
			nsenter --net="$SCRATCH/node$number.net" ip -batch -
		echo "10.77.0.$((number + 1)) node$number" >>"$ROOT/etc/hosts"
	done
	inside node0 useradd -m -p '*' -s /bin/bash user
}

start_sshd() {
	local node

	mkdir -p "$ROOT/run/sshd"
	as_user "mkdir .ssh && ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519 && cp .ssh/id_ed25519.pub .ssh/authorized_keys"
	as_user 'echo "* $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >.ssh/known_hosts'
	for node in node0 node1 node2; do
		inside $node /usr/sbin/sshd -o PidFile=none
	done
}

slurm_is_idle() {
	[[ $(inside node0 sinfo -h -o '%D %t') == '3 idle' ]]
}

# Two harmless devices stand in for each node's GPUs.
start_slurm() {
	local node

	printf '%s\n' ClusterName=test SlurmctldHost=node0 SlurmUser=slurm \
		StateSaveLocation=/var/lib/slurm/slurmctld SlurmdSpoolDir=/var/lib/slurm/%n \
		SlurmctldPidFile=/run/slurmctld.pid SlurmdPidFile=/run/%n.pid \
		SlurmctldLogFile=/var/log/slurm/slurmctld.log SlurmdLogFile=/var/log/slurm/%n.log \
		ProctrackType=proctrack/linuxproc TaskPlugin=task/affinity MessageTimeout=60 \
		SelectType=select/cons_tres SelectTypeParameters=CR_CPU GresTypes=gpu MailProg=/bin/true \
		"$(inside node0 slurmd -C | sed -n 's/^NodeName=node0\(.*\) RealMemory.*/NodeName=node[0-2]\1 Gres=gpu:2/p')" \
		'PartitionName=all Nodes=ALL Default=YES' >"$ROOT/etc/slurm/slurm.conf"
	printf 'Name=gpu File=/dev/%s\n' full zero >"$ROOT/etc/slurm/gres.conf"
	# No cgroup is used, but slurmd would look for a mounted one to choose its plugin by.
	echo CgroupPlugin=cgroup/v1 >"$ROOT/etc/slurm/cgroup.conf"
	mkdir "$ROOT"/var/lib/slurm/node{0,1,2}
	inside node0 install -d -o munge /run/munge
	inside node0 runuser -u munge munged
	inside node0 slurmctld
	for node in node0 node1 node2; do
		inside $node slurmd -N $node
	done
	eventually slurm_is_idle
}
