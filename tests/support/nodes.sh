# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
#
# Real daemons on loopback. Include this after check.sh.

# Below the ephemeral range, and apart from those of a run beside this one.
readonly PORT=$((10000 + $$ % 2000 * 10))
declare -A pid_of=()
# What start gives each node as its list and timeout.
NODES=''
TIMEOUT=60

chmod 711 "$SCRATCH"
must snuclctl keygen "$SCRATCH/key"

# spawn NAME COMMAND...: in the background, with its output in NAME.log.
spawn() {
	local name=$1
	shift
	# Emptied here, lest the caller take an earlier run's lines for this one's.
	: >"$SCRATCH/$name.log"
	"$@" >"$SCRATCH/$name.log" 2>&1 &
	pid_of[$name]=$!
}

# stop NAME [SIGNAL]: returns its status.
stop() {
	local pid=${pid_of[$1]}

	unset "pid_of[$1]"
	kill -"${2:-TERM}" "$pid" 2>/dev/null
	wait "$pid" 2>/dev/null
}

stop_all() {
	local name

	for name in "${!pid_of[@]}"; do
		stop "$name" KILL
	done
}
at_exit stop_all

# start NAME [LINE]...: the lines follow those of its [node] section.
start() {
	local name=$1 lines
	shift
	lines=$(printf '%s\n' "$@")
	{
		printf '%s\n' '[cluster]' "nodes = $NODES" "timeout = $TIMEOUT"
		[[ $lines == *'key ='* ]] || echo 'key = key'
		printf '%s\n' '[node]' "name = $name" "socket = $name.sock" 'cache = cache' \
			"drain_file = $name.draining"
		[[ $lines == *'listen ='* ]] || echo 'listen = 127.0.0.1'
		echo "$lines"
	} >"$SCRATCH/$name.conf"
	spawn "$name" snucld --config "$SCRATCH/$name.conf"
}

# on NAME COMMAND...: as an application of that node.
on() {
	SNUCL_SOCKET=$SCRATCH/$1.sock "${@:2}"
}

# shows NAME PATTERN: some line of snuclctl on that node matches.
shows() {
	local output

	output=$(on "$1" snuclctl 2>/dev/null) && grep -qE "$2" <<<"$output"
}

# logged NAME PATTERN
logged() {
	grep -qsE "$2" "$SCRATCH/$1.log"
}

# hold NAME FROM TO: an application on FROM with a worker on TO.
hold() {
	SNUCL_SOCKET=$SCRATCH/$2.sock spawn "$1" "$O/tests/support/programs/holder" "$3"
	eventually logged "$1" '^holding'
}

workers_of() {
	pgrep -P "${pid_of[$1]}" -x snucl-worker
}

has_worker() {
	workers_of "$1" >/dev/null
}

is_clean() {
	! pgrep -P "${pid_of[$1]}" >/dev/null && [[ -z $(ls "$SCRATCH/$1.sock.work") ]]
}

# A zombie counts as gone: who reaps an orphan, and when, is not up to us.
is_gone() {
	[[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

# holds NAME COMMAND FILTER: jq's filter is true of that command's JSON on that node.
holds() {
	local output

	output=$(on "$1" snuclctl "$2" --json 2>/dev/null) && [[ $(jq "$3" <<<"$output") == true ]]
}
