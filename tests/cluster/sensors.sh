#!/bin/bash
# SPDX-License-Identifier: MIT
#
# A GPU's readings reach every node, from a process of their own. The GPU and NVML are mocks.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../support/check.sh"
# shellcheck source=tests/support/nodes.sh
. "$TOP/tests/support/nodes.sh"
# shellcheck source=tests/support/mocks.sh
. "$TOP/tests/support/mocks.sh"

readonly GPU='.nodes[1].devices[0]'

NODES="a=127.0.0.1:$PORT b=127.0.0.1:$((PORT + 1))"
sense 42 61 5368709120
start b 'cpus = none'
check "a node shows its GPU's readings" eventually holds b status \
	"$GPU | [.load_percent, .temperature_celsius, .memory_used_bytes] == [42, 61, 5368709120]"
start a 'cpus = none' 'gpus = none'
check "so does one that joins later" eventually holds a status "$GPU.load_percent == 42"
check_equal "with no GPU there is no reader" '' "$(pgrep -P "${pid_of[a]}")"

reader=$(pgrep -P "${pid_of[b]}" -x snucl-sensors)
check "the reader has loaded NVML" grep -q mock-nvml "/proc/$reader/maps"
check_equal "snucld has loaded neither it nor the driver" 0 "$(grep -c mock- "/proc/${pid_of[b]}/maps")"
check "the reader is not root" test "$(ps -o uid= -p "$reader")" -ne 0

check_equal "a driver's text stays text in JSON" 'Mock "GPU" \ ?[31m?x' \
	"$(must on a snuclctl --json | jq -r "$GPU.name")"
metrics=$(must on a snuclctl metrics)
check "and for Prometheus" grep -F 'name="Mock \"GPU\" \\ ?[31m?x"' <<<"$metrics"
check_match "which gets the readings" '^snucl_device_load_ratio\{node="b",device="gpu0"\} 0.42$' "$metrics"

must hold job a b
sense 7 -1 1024 "$(must eventually workers_of b)" 3145728
check "they change, and one that fails is left out" eventually holds a status \
	"$GPU | .load_percent == 7 and (has(\"temperature_celsius\") | not)"
check "a job is charged with its worker's GPU memory" holds a jobs '.jobs[0].gpu_bytes == 3145728'
check_match "top shows them" '^b/gpu0 +up +1 .* 1.0K +7 +- ' "$(must on a snuclctl top)"

kill -KILL "$reader"
check "a dead reader's figures are withdrawn" eventually holds a status "$GPU | has(\"load_percent\") | not"
check "the device stays" shows a '^b +up .* gpu0'
