# SPDX-License-Identifier: MIT
"""Each operation natively, over bare TCP, through SnuCL and through PoCL-Remote."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path

from report import Chart, duration, figure, print_heading, print_row, verdict
from subjects import LOOPBACK, Build, Measure, Stage, Subject, is_listening, wait_until
from turns import Contest

MEBIBYTES = 128
PEER = "PoCL-Remote"
# It takes the two ports above each as well. The benchmark has the network namespace to itself.
PEER_PORTS = iter(range(21000, 22000, 10))
# A row's measure for any build, and its other columns.
Sides = tuple[Callable[[Build], Measure], dict[str, Measure]]


def start_peer(stage: Stage, prefix: Path, servers: int) -> dict[str, str]:
    """Returns the variables that show a program one device of each server."""
    variables = {
        "OCL_ICD_VENDORS": str(prefix / "etc/OpenCL/vendors"),
        "POCL_DEVICES": " ".join(["remote"] * servers),
    }
    for index in range(servers):
        port = str(next(PEER_PORTS))
        # conda's own ICD loader would show it conda's drivers.
        drivers = {"OCL_ICD_VENDORS": os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")}
        stage.start([prefix / "bin/pocld", "-a", LOOPBACK, "-p", port], drivers, quiet=True)
        wait_until("pocld", lambda: is_listening(port) and is_listening(str(int(port) + 1)))  # noqa: B023
        variables[f"POCL_REMOTE{index}_PARAMETERS"] = f"{LOOPBACK}:{port}/0"
    return variables


def time_to_first_result(stage: Stage, variables: Mapping[str, str]) -> Measure:
    def measure() -> float:
        start = time.monotonic()
        output = subprocess.check_output(
            [*stage.opencl_command(), "clock=1"], env={**os.environ, **variables}
        )
        return float(output.split()[1]) - start

    return measure


class Table:
    def __init__(self, contest: Contest, chart: Chart) -> None:
        self.contest = contest
        self.chart = chart
        print_heading("Operation", "Native", "Bare TCP", "SnuCL", PEER, "Floor", "SnuCL / floor")

    def add(
        self, name: str, limit: float, floor: Mapping[str, int], sides: Callable[[], Sides]
    ) -> None:
        """The floor is a sum of columns, each taken so many times."""
        if not self.contest.wants(name):
            return
        ours, others = sides()
        results = self.contest.run({name: ours}, others)
        results["SnuCL"] = results[name]
        times = {"floor": sum(results[column].median * n for column, n in floor.items())}
        times |= {column: results[column].median for column in ("SnuCL", PEER) if column in results}
        self.chart.groups[name] = times
        print_row(
            name,
            *(figure(results.get(column)) for column in ("native", "wire", "SnuCL", PEER)),
            duration(times["floor"]),
            verdict(times["SnuCL"] / times["floor"], limit),
        )


def compare_starts(stage: Stage, contest: Contest) -> None:
    name = "start to a cached kernel's result"
    if not contest.wants(name):
        return
    starts = contest.run(
        {name: lambda build: time_to_first_result(stage, stage.cluster(build))},
        {"native": time_to_first_result(stage, {})},
    )
    print_row(
        name,
        *(figure(starts.get(column)) for column in ("native", "wire", name, PEER)),
        "native + 100 ms",
        verdict(starts[name].median / (starts["native"].median + 0.1), 1),
    )


class Programs:
    """The sides of the rows. A program starts when a row first needs it."""

    def __init__(self, stage: Stage, peer_prefix: Path | None) -> None:
        self.stage = stage
        self.peer_prefix = peer_prefix
        self.native, self.wire = stage.opencl(), stage.wire()
        self.snucl, self.peer = cache(self.start_snucl), cache(self.start_peer)

    def start_snucl(self, build: Build, nodes: int, *options: str) -> Subject:
        if nodes > 1:
            options += ("--cores", str(len(os.sched_getaffinity(0))))
        launcher = build.snuclrun("-n", str(nodes), *options)
        return self.stage.opencl(launcher, "all" if nodes > 1 else "one")

    def start_peer(self, nodes: int) -> Subject | None:
        if not self.peer_prefix:
            return None
        variables = start_peer(self.stage, self.peer_prefix, nodes)
        return self.stage.opencl((), "all" if nodes > 1 else "one", variables)

    def commands(self, row: str, count: int, peer_count: int, bare: bool, nodes: int = 1) -> Sides:
        others = {"native": self.native.row(f"{row}={count}")}
        if bare:
            others["wire"] = self.wire.row(f"trip={count}")
        if peer := self.peer(nodes):
            others[PEER] = peer.row(f"{row}={peer_count}")
        return lambda build: self.snucl(build, nodes).row(f"{row}={count}"), others

    def bulk(self, row: str, nodes: int = 1) -> Sides:
        others = {"wire": self.wire.bulk("read" if row == "read" else "write", MEBIBYTES, True)}
        if peer := self.peer(nodes):
            others[PEER] = peer.bulk(row, MEBIBYTES, True)
        return lambda build: self.snucl(build, nodes).bulk(row, MEBIBYTES, True), others

    def local_bulk(self, row: str) -> Sides:
        others = {"native": self.native.bulk(row, MEBIBYTES, False)}
        return lambda build: self.snucl(build, 1, "--local").bulk(row, MEBIBYTES, False), others


def run(stage: Stage, contest: Contest, peer_prefix: Path | None, chart: Chart) -> None:
    gpu = stage.device_type == "gpu"
    programs = Programs(stage, peer_prefix)
    table = Table(contest, chart)

    # PoCL-Remote gets fewer repetitions where each takes it long.
    for nodes, trip, exchange in (
        (1, "launch and clFinish", "blocking write, launch, blocking read"),
        (
            2,
            "launch and clFinish, beside an idle device",
            "write, launch, read, beside an idle device",
        ),
    ):
        sides = partial(programs.commands, "trip", 2000, 300, True, nodes)
        table.add(trip, 1.25, {"native": 1, "wire": 1}, sides)
        sides = partial(programs.commands, "exchange", 1000, 3, True, nodes)
        table.add(exchange, 1.25, {"native": 1, "wire": 2}, sides)
    table.add(
        "each of 10,000 queued launches",
        1.2 if gpu else 2,
        {"native": 1},
        partial(programs.commands, "queued", 10000, 2000, False),
    )
    table.add(
        "create 4 KiB from host data, launch, release",
        1 if gpu else 3,
        {"native": 1},
        partial(programs.commands, "churn", 2000, 200, False),
    )
    for row in ("write", "read"):
        table.add(f"{row} {MEBIBYTES} MiB", 1.15, {"wire": 1}, partial(programs.bulk, row))
    table.add(
        f"move {MEBIBYTES} MiB between nodes", 1.15, {"wire": 1}, partial(programs.bulk, "move", 2)
    )
    for row in ("write", "read"):
        sides = partial(programs.local_bulk, row)
        table.add(f"{row} {MEBIBYTES} MiB, own node", 1.3, {"native": 1}, sides)
    compare_starts(stage, contest)
