# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Two guests, node0 and node1, that boot a fresh Debian 12 with systemd from a disk of
# their own and see none of this machine's files. Include this after check.sh.
# shellcheck source=scripts/lib/common.sh
. "$TOP/scripts/lib/common.sh"
# shellcheck source=scripts/lib/packages.sh
. "$TOP/scripts/lib/packages.sh"
# shellcheck source=tests/support/image.sh
. "$TOP/tests/support/image.sh"

readonly SSH_PORT=$((10000 + $$ % 2000 * 10))
guests=()

# on NODE COMMAND: a line for root's shell there.
on() {
	ssh -F /dev/null -i "$IMAGE/key" -p $((SSH_PORT + ${1#node})) -o IdentitiesOnly=yes \
		-o BatchMode=yes -o LogLevel=error -o ConnectTimeout=60 -o StrictHostKeyChecking=no \
		-o UserKnownHostsFile=/dev/null -o ControlMaster=auto -o ControlPersist=60 \
		-o ControlPath="$SCRATCH/$1.ssh" root@127.0.0.1 "$2"
}

on_both() {
	on node0 "$1" && on node1 "$1"
}

# give NODE FOLDER FILE...: copies them into that folder there.
give() {
	local file

	for file in "${@:3}"; do
		tar -C "$(dirname "$file")" -c "$(basename "$file")" |
			on "$1" "mkdir -p $2 && tar -C $2 --no-same-owner -x" || return
	done
}

# start_guest NUMBER DRIVE
start_guest() {
	local machine=(-accel tcg -cpu 'Nehalem,+rdrand') server=off

	if [[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo; then
		machine=(-accel kvm -cpu host)
	fi
	(($1)) || server=on
	setpriv --pdeathsig KILL qemu-system-x86_64 "${machine[@]}" -m 1536 -nodefaults -no-reboot \
		-display none -kernel "$IMAGE/vmlinuz" -initrd "$IMAGE/initrd" \
		-append "root=/dev/vda rw console=ttyS0 quiet panic=-1 mitigations=off $(guest_clock) \
			cryptomgr.notests watchdog_thresh=60 systemd.hostname=node$1 \
			systemd.default_timeout_start_sec=600 systemd.mask=serial-getty@ttyS0.service" \
		-drive "if=virtio,format=raw,cache=unsafe,file=$2" -serial "file:$SCRATCH/node$1.console" \
		-netdev "stream,id=cluster,server=$server,addr.type=unix,addr.path=$SCRATCH/wire" \
		-device "virtio-net-pci,netdev=cluster,romfile=,mac=52:54:00:77:00:0$(($1 + 1))" \
		-netdev "user,id=host,restrict=on,hostfwd=tcp:127.0.0.1:$((SSH_PORT + $1))-10.0.2.15:22" \
		-device virtio-net-pci,netdev=host,romfile=,mac=52:54:00:77:00:03 </dev/null &
	guests+=($!)
	eventually test -S "$SCRATCH/wire"
}

await_guest() {
	local deadline=$((SECONDS + 900))

	until on "$1" 'systemctl is-system-running --wait; true' >/dev/null 2>&1; do
		if ((SECONDS > deadline)) || ! kill -0 "${guests[@]}"; then
			fail "$1 boots" "$(tail -n 50 "$SCRATCH/$1.console")"
			exit 1
		fi
		sleep 2
	done
}

# boot_master: node0 alone, on a copy of the fresh disk that keeps what it writes.
boot_master() {
	cp --sparse=always "$IMAGE/disk" "$SCRATCH/master"
	start_guest 0 "$SCRATCH/master"
	await_guest node0
}

# boot_pair [DISK]: both nodes, each with a layer of its own over that disk or the fresh one.
boot_pair() {
	start_guest 0 "${1:-$IMAGE/disk},snapshot=on"
	start_guest 1 "${1:-$IMAGE/disk},snapshot=on"
	await_guest node0
	await_guest node1
}

# As a site makes its nodes: install once, and boot all from copies of that disk.
clone_master() {
	on node0 'systemctl poweroff'
	wait "${guests[@]}"
	guests=()
	rm -f "$SCRATCH/wire"
	boot_pair "$SCRATCH/master"
}

stop_guests() {
	((${#guests[@]} == 0)) || { kill "${guests[@]}" && wait "${guests[@]}"; }
}
at_exit stop_guests

need_image || exit
