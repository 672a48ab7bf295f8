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
SSH_CONNECTION='127.0.0.1 1 127.0.0.1 22' exec sh -c "$3"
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
