#!/bin/bash
# SPDX-License-Identifier: MIT
#
# snuclrun --hostfile, with a stand-in for ssh that runs the command here.
# tests/outside/launchers.sh has the real sshd, and Slurm.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/nodes.sh
. "$TOP/tests/support/nodes.sh"

cat >"$SCRATCH/ssh" <<'EOF'
#!/bin/bash
echo "$*" >>"$1"
while [[ $1 != -- ]]; do shift; done
[[ $2 != closed ]] || { echo 'Permission denied (publickey).' >&2 && exit 255; }
[[ $2 != bare ]] || export OCL_ICD_VENDORS=/dev/null
printf 'Welcome!\nno newline'
SSH_CONNECTION='127.0.0.1 1 127.0.0.9 22' exec sh -c "$3"
EOF
export SNUCL_SSH="bash $SCRATCH/ssh $SCRATCH/calls" TMPDIR=$SCRATCH/tmp
unset SLURM_JOB_ID
mkdir "$TMPDIR"
hosts=$SCRATCH/hosts

nodes_of() {
	must "$@" snuclctl --json | jq -r '.nodes[] | select(.state == "up").node' | xargs
}

nothing_left() {
	[[ -z $(ls "$TMPDIR") ]] && ! pgrep -f "^$O/bin/snuclrun --helper (me|host|localhost)$" >/dev/null
}

printf 'me@Me slots=1\r\nhost\r\nlocalhost\r\n' >"$hosts"
check_equal "each host is a node, in the file's order" 'me host localhost host-1' \
	"$(nodes_of snuclrun --hostfile "$hosts")"
check_equal "this machine needs no ssh" "host me@Me" "$(sed 's/.* -- //; s/ .*//' "$SCRATCH/calls" | sort | xargs)"
check "nothing is left when it returns" nothing_left
check "a job spans them" snuclrun --hostfile "$hosts" "$O/tests/support/programs/mover" 1
check_equal "N takes the first hosts" 'me host' "$(SNUCL_HOSTFILE=$hosts nodes_of snuclrun 1)"
check_equal "or with no host file, nodes here" 'node0 node1 host' "$(nodes_of snuclrun 2 --)"
check_equal "a run within a run joins it" 'node0 host' "$(SLURM_JOB_ID=1 nodes_of snuclrun -n 1 snuclrun)"
check_fails "too few hosts are an error" '4 nodes are wanted, but .*hosts has 3' snuclrun 4 --hostfile "$hosts" true
check_fails "a number after -- is the command" 'cannot run 2' snuclrun -- 2

addresses_of() {
	must "$@" snuclctl --json | jq -r '.nodes[] | select(.state == "up" and (.self | not)).address' | sed 's/:[0-9]*$//' | xargs
}

# ssh "arrives" at 127.0.0.9, and loopback's own address is 127.0.0.1.
check_equal "nodes are reached where ssh arrived" 127.0.0.9 "$(addresses_of snuclrun 1 --hostfile "$hosts")"
check_equal "or on the interface that --network names" '127.0.0.1 127.0.0.1' \
	"$(addresses_of snuclrun 2 --hostfile "$hosts" --network 'l[o]')"
check_equal "or on a subnet" 127.0.0.1 "$(SNUCL_NETWORK=127.0.0.6/29 addresses_of snuclrun 1 --hostfile "$hosts")"
check_fails "a host that is not on it is named" '^snuclrun: me: it has no address on the network 127.0.0.2/31' \
	snuclrun 1 --hostfile "$hosts" --network 127.0.0.2/31 true
check_fails "a malformed one is refused" 'a network is' snuclrun --hostfile "$hosts" --network 127.0.0.0/33 true

# A stand-in for srun, with one node.
mkdir "$SCRATCH/slurm"
cat >"$SCRATCH/slurm/srun" <<'EOF'
#!/bin/bash
compgen -e SLURM_ >"$0.variables"
while [[ $1 != sh ]]; do shift; done
SLURMD_NODENAME=me SLURM_NODEID=0 exec "$@"
EOF
chmod +x "$SCRATCH/slurm/srun"
check_equal "in an allocation too" 127.0.0.1 "$(addresses_of env PATH="$SCRATCH/slurm:$PATH" SLURM_JOB_ID=1 \
	SLURM_JOB_NUM_NODES=1 SLURM_{TRES_PER_TASK,TRES_BIND,CPUS_PER_GPU,NTASKS_PER_GPU,NTASKS_PER_TRES}=1 \
	snuclrun --network lo)"
check_equal "where srun gets no variable that speaks of one task's share" '' \
	"$(must cat "$SCRATCH/slurm/srun.variables" | grep -E 'TRES|PER_GPU')"

odd="$SCRATCH/it's \$HOME"
mkdir "$odd"
cp -a "$O/bin" "$O/lib" "$odd"
check "the programs' path may hold anything" "$odd/bin/snuclrun" 1 --hostfile "$hosts" true

spawn run snuclrun --hostfile "$hosts" "$O/tests/support/programs/holder" me
must eventually logged run '^holding'
check "the search for helpers finds them" eval '! nothing_left'
stop run KILL
check "nothing stays after SIGKILL" eventually nothing_left

printf 'me\nclosed\n' >"$hosts"
check_fails "a host that refuses is named" 'no helper started on closed' snuclrun --hostfile "$hosts" true
printf 'me\nbare\n' >"$hosts"
check_fails "and one with no driver" '^snuclrun: bare: no OpenCL driver' snuclrun --hostfile "$hosts" true
check "they leave nothing" nothing_left
printf 'me\nme 4\n' >"$hosts"
check_fails "a bad line is named" 'hosts:2: unexpected "4"' snuclrun --hostfile "$hosts" true
check_fails "a helper refuses another release" 'install one release' \
	snuclrun --helper me < <(echo 'snuclrun-helper 0.0.0 00' && sleep 2)
