#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The benchmark's comparison with a baseline: how it sums up runs, and what it calls slower.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"

# compare RUN...: a run is "OURS THEIRS", each the times of its rounds with commas between.
compare() {
	PYTHONPATH=$TOP/tests/bench python3 -B - "$@" <<-'EOF'
		import sys
		from subjects import Samples
		from turns import Row
		runs = [[Samples(list(map(float, side.split(",")))) for side in run.split()] for run in sys.argv[1:]]
		print(Row(str, is_speed=False, runs=runs).cells()[-1])
	EOF
}

check_match "one run is judged by its rounds" '^1\.20 SLOWER$' "$(compare '12,12,12 10,10,10')"
check_match "a difference that runs show among themselves is noise" '^1\.20$' \
	"$(compare '12,12 10,10' '9,9 13,13' '13,13 9,9')"
check_match "one that every run shows is not, however its rounds scatter" '^1\.20 SLOWER$' \
	"$(compare '2,12,22 1,10,19' '2,12,22 1,10,19' '3,13,23 2,11,20')"

check_equal "each run begins with another build" "ours old older ours" "$(
	PYTHONPATH=$TOP/tests/bench python3 -B - <<-'EOF'
		from subjects import Build
		from turns import Contest
		contest = Contest([Build(name, None) for name in ("ours", "old", "older")], 1, "")
		turns = []
		for _ in range(4):
		    contest.run({"row": lambda build: lambda: turns.append(build.name)})
		    contest.end_run()
		print(*turns[::6])
	EOF
)"

output=$("$TOP/scripts/bench" --no-build --runs 2 --rounds 1 --baseline "$O" \
	--only '^launch and clFinish$' overhead)
check_match "two runs print a table each, and one comparison" '^3$' \
	"$(grep -c '^| launch and clFinish ' <<<"$output")"
check_fails "a pattern that matches no row is named" "no row of module matches 'absent'" \
	"$TOP/scripts/bench" --no-build --only absent module
check_fails "a bad count is named" 'runs' "$TOP/scripts/bench" --no-build --runs 0
