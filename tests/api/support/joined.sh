# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
#
# For the tests of a joined device. Include this after check.sh.

JOINED=$O/tests/api/joined
export SNUCL_SPLIT=always

# rows KERNEL: its lines in what --stats printed during the last check.
rows() {
	awk -v kernel="$1" '/^snucl: [^ ]/ { on = $2 == kernel } on' "$SCRATCH/check.out"
}

# check_split KERNEL LAUNCHES SPLIT
check_split() {
	check_equal "$3 of the $2 launches of $1 are split" "$2 $3" "$(rows "$1" | awk '{ print $3, $4; exit }')"
}

# check_whole KERNEL PATTERN: the reason matches.
check_whole() {
	check_match "$1 runs whole, and says why" "ran whole: .*$2" "$(rows "$1")"
}

# nodes ENVIRONMENT...: a host for each, whose daemon has those variables. Sets HOSTS to snuclrun's options.
nodes() {
	local node=0 variables

	: >"$SCRATCH/hosts"
	for variables; do
		echo "node$node" >>"$SCRATCH/hosts"
		echo "$variables" >"$SCRATCH/node$node.variables"
		node=$((node + 1))
	done
	cat >"$SCRATCH/ssh" <<-'END'
		while [[ $1 != -- ]]; do shift; done
		read -ra variables <"$(dirname "$0")/$2.variables"
		SSH_CONNECTION='127.0.0.1 1 127.0.0.1 22' exec env "${variables[@]}" sh -c "$3"
	END
	export SNUCL_SSH="bash $SCRATCH/ssh"
	HOSTS=(--hostfile "$SCRATCH/hosts")
}

# The environment of a node with that stand-in driver alone.
stand_in() {
	echo "OCL_ICD_VENDORS=$SCRATCH/none OCL_ICD_FILENAMES=$O/tests/api/$1.so"
}
