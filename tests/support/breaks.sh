# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Breaks of node0's connections, which jobs must survive. Include this after faults.sh.

readonly ROCE_PORT=4791
readonly -a MARATHONS=(devices as-one shared) BREAKS=(reset drop reset_all drop_all outage)
declare -A output_of=() rounds_of=()

prepare_firewall() {
	must nft -f - <<-END
		table ip breaks {
			set to_reset { type inet_service . inet_service; timeout 90s; }
			set to_drop { type inet_service . inet_service; timeout 90s; }
			set unheard { type ipv4_addr; flags timeout; }
			chain pairs { }
			chain outage { }
			chain input {
				type filter hook input priority 0
				tcp sport . tcp dport @to_reset reject with tcp reset
				tcp sport . tcp dport @to_drop drop
				ip saddr @unheard drop
				jump pairs
				jump outage
			}
		}
	END
}

# marathon NAME KIND [VARIABLE=VALUE]...
marathon() {
	local output

	: >"$SCRATCH/$1"
	"${AS_USER[@]}" env SNUCL_LOG=1 "${@:3}" "$O/tests/support/programs/marathon" "$2" >>"$SCRATCH/$1" 2>&1 &
	subject_of[$1]=$!
	exec {output}<"$SCRATCH/$1"
	output_of[$1]=$output rounds_of[$1]=0
}

begin_marathons() {
	marathon devices buffer
	marathon as-one buffer SNUCL_AS_ONE=1 SNUCL_SPLIT=always
	marathon shared shared
}

# Starts no program, which would take an emulated guest longer than a round.
count_rounds() {
	local line

	while read -r -u "${output_of[$1]}" line; do
		[[ $line != round ]] || rounds_of[$1]=$((rounds_of[$1] + 1))
	done
}

has_reached() {
	count_rounds "$1"
	((rounds_of[$1] >= $2)) || has_ended "${subject_of[$1]}"
}

# go_on ROUNDS: every job plays so many more. A dozen use each of its channels.
go_on() {
	local name
	local -A goal=()

	for name in "${MARATHONS[@]}"; do
		count_rounds "$name"
		goal[$name]=$((rounds_of[$name] + $1))
	done
	for name in "${MARATHONS[@]}"; do
		if ! eventually has_reached "$name" "${goal[$name]}" || has_ended "${subject_of[$name]}"; then
			echo "$name does not go on:"
			grep -v '^round$' "$SCRATCH/$name" | tail
			return 1
		fi
	done
}

end_marathons() {
	local name

	for name in "${MARATHONS[@]}"; do
		kill -USR1 "${subject_of[$name]}"
		conclude "$name" "$1: every word of the job on $name is right" '0;(round;)+finished;$'
	done
}

# tcp_connections PATTERN: the far and the near port of those whose owners match.
tcp_connections() {
	ss -Htnp state established dst 10.77.0.2 |
		awk -v owner="$1" '$0 ~ owner { sub(/.*:/, "", $3); sub(/.*:/, "", $4); print $4, ".", $3 }' | sort
}

# With a line for each queue pair's number.
connections() {
	tcp_connections .
	[[ ${LAB_TRANSPORT-} != rdma ]] || rdma resource show qp | awk '/type RC/ { print $4 }'
}

# spoil reset|drop [COMMAND]: the connections on standard input, for longer than they can last. RDMA
# knows no reset. nft's COMMAND takes effect at the same moment.
spoil() {
	local connection

	{
		echo "${2-}"
		while read -r connection; do
			if [[ $connection == *.* ]]; then
				echo "add element ip breaks to_$1 { $connection }"
			else
				echo "add rule ip breaks pairs udp dport $ROCE_PORT @th,104,24 $connection drop"
			fi
		done
	} | nft -f -
}

one_at_random() {
	awk -v pick="$1" '{ lines[NR] = $0 } END { if (NR) print lines[pick % NR + 1] }'
}

# break_network KIND NUMBER: the number chooses a connection, or the length of an outage.
break_network() {
	local tenths=$(($2 % (TIMEOUT * 5 - 5)))

	case $1 in
	reset | drop) connections | one_at_random "$2" | spoil "$1" ;;
	*_all) connections | spoil "${1%_all}" ;;
	outage)
		# The kernel ends it, since a starved script would do so too late.
		connections | spoil reset "add element ip breaks unheard { 10.77.0.2 timeout $((tenths * 100 + 10))ms }" &&
			sleep "$((tenths / 10)).$((tenths % 10))"
		;;
	esac
}

survives() {
	break_network "$@" && go_on 12
}

each_kind_of_break() {
	local kind

	for kind in reset_all drop_all outage; do
		check "jobs go on after a break of the kind $kind" survives "$kind" $((TIMEOUT * 3))
	done
	check "their channels did break" grep -q 'broke, and the job goes on' "$SCRATCH/devices"
}

# random_breaks SEED COUNT: names the first that is not survived.
random_breaks() {
	local count kind number

	RANDOM=$1
	for ((count = 0; count < $2; count++)); do
		kind=${BREAKS[RANDOM % ${#BREAKS[@]}]} number=$RANDOM
		survives "$kind" "$number" || { echo "seed $1, break $count: $kind $number" && return 1; }
	done
}

# shut_out PATTERN: their connections fall silent, and none can be made. The daemons' link stays.
shut_out() {
	must nft add rule ip breaks outage ip saddr 10.77.0.2 tcp flags '&' syn == syn drop
	tcp_connections "$1" | must spoil drop
}

workers_are_shut_out() {
	begin job download node0,node1
	strike shut_out subject
	must_fail job "a job fails if its worker stays out of reach" '(lost|there)'
	check_match "with the cause" 'lost node1/cpu0 .*cannot open a channel to node1' "$(<"$SCRATCH/job")"
	must nft flush chain ip breaks outage
	recovers "the worker is given up"
}

workers_are_kept_apart() {
	begin job persist node0,node1
	strike shut_out snucl-worker
	check "a move fails if two workers stay apart" eventually grep -q '^# a step failed' "$SCRATCH/job"
	must nft flush chain ip breaks outage
	must_go_on job "and works again once the network does"
}
