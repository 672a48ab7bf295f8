# SPDX-License-Identifier: MIT
"""The module's path. `guest` measures it in the lab."""

import os
import subprocess
from collections import defaultdict
from pathlib import Path

from report import print_heading, print_row
from subjects import Samples, Stage
from turns import Contest

HERE = Path(__file__).resolve().parent
# For each transport: a row's title, and the two measures of `guest` that it compares.
ROWS = {
    "rdma": [
        ("MiB/s: ib_write_bw, the module over RDMA", "perftest", "bandwidth"),
        ("ms: a read, a sweep of shared memory", "buffer_read", "page_sweep"),
        ("us a launch: among 0, 1,000 shared allocations", "launch_alone", "launch_among"),
    ],
    "tcp": [
        ("MiB/s: iperf3, the module over TCP", "iperf", "bandwidth"),
        ("us a launch: the socket fabric, the module", "socket_round_trip", "round_trip"),
        ("MiB/s: plain, encrypted", "socket_bandwidth", "encrypted_bandwidth"),
        ("us a launch: plain, encrypted", "socket_round_trip", "encrypted_round_trip"),
    ],
}
# The measures that depend on the build.
TITLES = {
    "bandwidth": "MiB/s: the module over {}",
    "round_trip": "us a launch: the module over {}",
    "socket_bandwidth": "MiB/s: the socket fabric",
    "socket_round_trip": "us a launch: the socket fabric",
    "encrypted_bandwidth": "MiB/s: the socket fabric, encrypted",
    "encrypted_round_trip": "us a launch: the socket fabric, encrypted",
}


def number(samples: Samples) -> str:
    return f"{samples.median:.1f} ±{samples.spread:.0%}"


def measure(contest: Contest, transport: str, names: list[str]) -> dict[tuple[str, int], Samples]:
    """By the measure's name and the build's index."""
    lab: list[str | Path] = [HERE.parents[1] / "scripts/lab", "-t", transport, "--no-debug", "--"]
    folders = [build.folder for build in contest.builds]
    turns = [str(contest.rounds), str(contest.first)]
    output = subprocess.check_output(
        [*lab, HERE / "guest", *turns, " ".join(names), *folders],
        env={**os.environ, "O": str(folders[0])},
        text=True,
    )
    results: dict[tuple[str, int], Samples] = defaultdict(lambda: Samples([]))
    for name, build, value in map(str.split, output.splitlines()):
        results[name, int(build)].values.append(float(value))
    return results


def run(stage: Stage, contest: Contest) -> None:
    print_heading("In guests, which do not predict hardware", "First", "Second", "Ratio")
    for transport, all_rows in ROWS.items():
        rows = [row for row in all_rows if contest.wants(row[0])]
        names = list(dict.fromkeys(name for row in rows for name in row[1:]))
        if not rows:
            continue
        results = measure(contest, transport, names)
        for title, *pair in rows:
            first, second = (results[name, 0] for name in pair)
            print_row(title, number(first), number(second), f"{second.median / first.median:.2f}")
        for name in names:
            if name in TITLES:
                contest.record(
                    TITLES[name].format(transport.upper()),
                    [results[name, build] for build in range(len(contest.builds))],
                    number,
                    is_speed=name.endswith("bandwidth"),
                )
