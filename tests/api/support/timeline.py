# SPDX-License-Identifier: MIT
"""Checks the trace of the events test."""

import json
import sys

with open(sys.argv[1], encoding="ascii") as file:
    events = json.load(file)

names = {e["args"]["name"] for e in events if e["name"] == "process_name"}
assert names == {"node0/cpu0", "node1/cpu0", "node2/cpu0"}, names
assert any(e.get("cat") == "kernel" and e["name"] == "add" and e["dur"] > 0 for e in events)
transfers = [e["args"] for e in events if e.get("cat") == "transfer"]
assert {"bytes": 262144, "from": "node0/cpu0", "to": "node1/cpu0", "cause": "add"} in transfers
assert {"bytes": 4, "from": "node0/cpu0", "to": "host", "cause": "read"} in transfers
