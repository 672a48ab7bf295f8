# SPDX-License-Identifier: MIT
"""parts.py TRACE MEMBERS checks that parts tile their launches, and prints each one's groups."""

import json
import sys
from collections import defaultdict
from operator import itemgetter

with open(sys.argv[1], encoding="ascii") as file:
    events = json.load(file)

launches = defaultdict(list)
for event in events:
    if event.get("cat") == "kernel" and "args" in event:
        launches[event["args"]["launch"]].append(event)

counts = []
for parts in launches.values():
    assert len({part["pid"] for part in parts}) == int(sys.argv[2]), parts
    end = 0
    for groups in sorted((part["args"] for part in parts), key=itemgetter("first_group")):
        assert (groups["dimension"], groups["first_group"]) == (0, end), parts
        end += groups["groups"]
    assert end == parts[0]["args"]["of"], parts
    counts.append(end)
print(*counts)
