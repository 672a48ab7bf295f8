#!/bin/bash
# SPDX-License-Identifier: MIT
#
# snuclrun through Debian's own sshd and Slurm, as an ordinary user on three hosts. Their
# kernel is this machine's, which need not have TLS; cluster.sh checks encryption in guests.
#
# full: it makes a Debian system, and needs root for its namespaces
# timeout: 3600
# shellcheck disable=SC2016
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

if (($# == 0)); then
	# shellcheck source=scripts/lib/common.sh
	. "$TOP/scripts/lib/common.sh"
	# shellcheck source=scripts/lib/packages.sh
	. "$TOP/scripts/lib/packages.sh"
	# shellcheck source=tests/support/image.sh
	. "$TOP/tests/support/image.sh"
	need_batch_root &&
		as_root unshare --net --mount --pid --ipc --fork --kill-child --mount-proc \
			env O="$O" "$0" "$BATCH_ROOT"
	exit
fi
# shellcheck source=tests/outside/support/hosts.sh
. "$TOP/tests/outside/support/hosts.sh"

readonly RUN='snuclrun --encrypt never --timeout 60'
readonly DEVICES="snuclctl --json | jq -r '.nodes[] | .node + \":\" + (.devices[].compute_units | tostring)'"

nothing_left() {
	! pgrep -x 'snucl.*|srun' >/dev/null && [[ -z $(find "$ROOT/tmp" -name 'snuclrun-*') ]]
}

# hold LINE: runs it until the holder in it has its worker.
hold() {
	# Emptied here, lest an earlier job's line be taken for this one's.
	: >"$SCRATCH/held"
	as_user "$1" >"$SCRATCH/held" 2>&1 &
	job=$!
	eventually grep -q '^holding' "$SCRATCH/held" || { fail "a job starts" "$(<"$SCRATCH/held")" && exit; }
	worker=$(eventually pgrep -x snucl-worker)
}

mount_root "$1" && make_hosts && start_sshd || exit
all=$(nproc)

as_user 'printf "node0 slots=1\r\nNODE1\r\nthird\r\nnode1\r\n" >hosts; printf "Host third\nHostName node2\n" >.ssh/config'
check_equal "ssh: this host, another and an alias give their devices" "node0:$all node1:$all third:$all" \
	"$(must as_user "$RUN --hostfile hosts $DEVICES" | xargs)"
check "workers exchange a buffer, the local one included" as_user "$RUN --hostfile hosts mover 4"
check_equal "the original's form takes the first hosts" "node0:$all node1:$all" \
	"$(must as_user "SNUCL_HOSTFILE=hosts $RUN 2 $DEVICES" | xargs)"
check "nothing is left" nothing_left

hold "$RUN --hostfile hosts holder third"
check_equal "the worker is the user's, on its host" 'user node2' \
	"$(ps -o uid= -p "$worker" | xargs chroot "$ROOT" id -un) $(nsenter -t "$worker" --uts hostname)"
check_equal "no key is among any arguments or variables" '' \
	"$(pgrep -U "$(inside node0 id -u user)" | sed 's|.*|/proc/&/cmdline\n/proc/&/environ|' | xargs grep -lsaE '[0-9a-f]{64}')"
kill -KILL "$(pgrep -x holder)"
wait "$job"
check "a killed command leaves nothing" eventually nothing_left

as_user 'echo root@node1 >closed'
check_fails "a refused login is an error, not a prompt" 'Permission denied' as_user 'snuclrun --hostfile closed true'

start_slurm || { fail "Slurm starts" "$(tail "$ROOT"/var/log/slurm/*)" && exit; }
check_equal "Slurm: exactly the allocated nodes and cores" 'node1:1 node2:1' \
	"$(must as_user "salloc -Q -w node1,node2 -N 2 $RUN $DEVICES" | xargs)"
check_equal "all of a node's cores, whatever the tasks" "node0:$all node1:$all node2:$all" \
	"$(must as_user "salloc -Q -N 3 --ntasks-per-node $all $RUN $DEVICES" | xargs)"
check_equal "N takes the first nodes" "node0:1 node1:1" "$(must as_user "salloc -Q -N 3 $RUN 2 $DEVICES" | xargs)"
check_equal "it works from within a step" "node0:$all node1:$all" \
	"$(must as_user "salloc -Q -N 2 --exclusive srun -N 1 -n 1 -c 1 --cpu-bind=threads env SLURM_JOB_NUM_NODES=2 $RUN $DEVICES" | xargs)"
check_equal "and where tasks or cores are counted by GPU" "node1:$all" \
	"$(must as_user "salloc -Q -w node1 --exclusive --gres gpu:1 env SLURM_NTASKS_PER_GPU=1 SLURM_CPUS_PER_GPU=1 $RUN $DEVICES")"
check "a batch job spans its nodes" as_user "sbatch -Q -W -N 2 --wrap '$RUN mover 4'"
check_fails "too many nodes are an error" '3 nodes are wanted, but the allocation has 2' \
	as_user "salloc -Q -N 2 $RUN 3 true"
check_fails "a node that cannot serve is named" 'node1: no OpenCL driver' \
	as_user "OCL_ICD_VENDORS=/nowhere salloc -Q -w node1 $RUN true"
check "nothing is left" eventually nothing_left

hold "salloc -Q -w node1,node2 -N 2 --gres gpu:1 $RUN holder node1"
check_equal "a worker is given the allocation's GPU" CUDA_VISIBLE_DEVICES=0 \
	"$(grep -az ^CUDA_VISIBLE_DEVICES= "/proc/$worker/environ" | tr -d '\0')"
socket=$(cd "$ROOT" && echo tmp/snuclrun-*/snucld.sock)
kill -KILL "$(pgrep -x snucld | while read -r pid; do
	[[ $(nsenter -t "$pid" --uts hostname) != node2 ]] || echo "$pid"
done)"
check "when another node dies" eventually as_user "SNUCL_SOCKET=/$socket snuclctl | grep '^node2 *down'"
check "the rest goes on" as_user "SNUCL_SOCKET=/$socket snuclctl ping node1 --size 1"
inside node0 scancel -u user
wait "$job"
check "scancel leaves nothing" eventually nothing_left
check "and frees the nodes" eventually slurm_is_idle
