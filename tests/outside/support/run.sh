# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
#
# Runs a suite's units for scripts/compare. A suite defines:
#
#   suite_prepare ARGUMENT...  checks them, and that the suite is there
#   suite_identity             prints whatever changes when the suite does
#   suite_units                prints the units' names
#   suite_run UNIT             runs one by `launch`, in an empty folder, and
#                              tells each case's result by `result`
#
# A result is pass, fail, skip, crash or timeout. "pass DIGEST" also asks that
# both sides have the same digest.

native_key() {
	local file library vendors=${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}

	{
		cat "$suite"
		suite_identity
		echo "$limit"
		env | grep -E '^(POCL_|CL_|OCL_|CUDA_)' | sort || true
		for file in "$vendors"/*.icd; do
			library=$(cat "$file")
			stat -Lc '%n %s %Y' "$library" /usr/lib/*/"$library" || true
		done
	} 2>/dev/null | sha256sum | cut -c 1-12
}

# The files of unit $2 in folder $1, less their ending.
unit_path() {
	echo "$1/${2//[^a-zA-Z0-9._-]/_}"
}

# result CASE RESULT
result() {
	printf '%s\t%s\n' "$1" "$2" >>"$results"
}

# Runs a command on this side. Its output goes to $log and its status to $status.
launch() {
	local launcher=() child

	[[ $side == native ]] || launcher=("$OUT/bin/snuclrun" "${cluster[@]}" --)
	timeout -k 10 "$limit" "${launcher[@]}" "$@" </dev/null >>"$log" 2>&1 &
	child=$!
	trap 'kill "$child"; exit 143' TERM
	status=0
	wait "$child" 2>/dev/null || status=$?
}

# Prints the result given, unless the last launch did not end by itself.
unless_killed() {
	if ((status == 124)); then
		echo timeout
	elif ((status > 128 && status <= 128 + 64)); then
		echo crash
	else
		echo "$1"
	fi
}

# Natively, gives PoCL as many devices as the cluster has nodes.
use_two_devices() {
	[[ $side != native ]] || export POCL_DEVICES='pthread pthread'
}

run_unit() {
	local log=$1.log results=$1.partial folder=$1.work

	ulimit -c 0
	rm -rf "$folder" "$1.results"
	mkdir "$folder"
	cd "$folder" || exit
	: >"$log"
	: >"$results"
	suite_run "$2"
	rm -rf "$folder"
	mv "$results" "$1.results"
}

# run_side native|snucl FOLDER AGAIN
run_side() {
	local side=$1 unit path running=0 started=0 reported=$SECONDS

	mkdir -p "$2"
	say "$side: ${#units[@]} units, in $2"
	# shellcheck disable=SC2046
	trap 'kill $(jobs -p) 2>/dev/null; exit 130' INT TERM HUP
	for unit in "${units[@]}"; do
		started=$((started + 1))
		path=$(unit_path "$2" "$unit")
		(($3)) || [[ ! -e $path.results ]] || continue
		if ((running == jobs)); then
			wait -n || true
			running=$((running - 1))
		fi
		if ((SECONDS - reported >= 30)); then
			say "$side: $started of ${#units[@]}, $unit"
			reported=$SECONDS
		fi
		run_unit "$path" "$unit" &
		running=$((running + 1))
	done
	wait
}
