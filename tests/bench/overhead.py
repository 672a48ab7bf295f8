# SPDX-License-Identifier: MIT
"""Each operation natively, over bare TCP, through SnuCL and through PoCL-Remote."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from report import Chart, duration, figure, print_heading, print_row, verdict
from subjects import LOOPBACK, Stage, Subject, is_listening, take_turns, wait_until

MEBIBYTES = 128
PEER = "PoCL-Remote"
# It takes the two ports above each as well. The benchmark has the network namespace to itself.
PEER_PORTS = iter(range(21000, 22000, 10))
Measure = Callable[[], float]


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
    def __init__(self, rounds: int, chart: Chart) -> None:
        self.rounds = rounds
        self.chart = chart
        print_heading("Operation", "Native", "Bare TCP", "SnuCL", PEER, "Floor", "SnuCL / floor")

    def add(
        self, name: str, limit: float, floor: Mapping[str, int], measures: Mapping[str, Measure]
    ) -> None:
        """The floor is a sum of columns, each taken so many times."""
        results = take_turns(measures, self.rounds)
        times = {"floor": sum(results[column].median * n for column, n in floor.items())}
        times |= {column: results[column].median for column in ("SnuCL", PEER) if column in results}
        self.chart.groups[name] = times
        print_row(
            name,
            *(figure(results.get(column)) for column in ("native", "wire", "SnuCL", PEER)),
            duration(times["floor"]),
            verdict(times["SnuCL"] / times["floor"], limit),
        )


def run(stage: Stage, rounds: int, peer_prefix: Path | None, chart: Chart) -> None:
    gpu = stage.device_type == "gpu"
    native, wire = stage.opencl(), stage.wire()
    snucl = stage.opencl(stage.snuclrun("-n", "1"))
    peer = stage.opencl(variables=start_peer(stage, peer_prefix, 1)) if peer_prefix else None
    table = Table(rounds, chart)

    def commands(row: str, count: int, peer_count: int, bare: bool) -> dict[str, Measure]:
        measures = {"native": native.row(f"{row}={count}"), "SnuCL": snucl.row(f"{row}={count}")}
        if bare:
            measures["wire"] = wire.row(f"trip={count}")
        if peer:
            measures[PEER] = peer.row(f"{row}={peer_count}")
        return measures

    def bulk(row: str, ours: Subject, theirs: Subject | None) -> dict[str, Measure]:
        measures = {
            "wire": wire.bulk("read" if row == "read" else "write", MEBIBYTES, True),
            "SnuCL": ours.bulk(row, MEBIBYTES, True),
        }
        if theirs:
            measures[PEER] = theirs.bulk(row, MEBIBYTES, True)
        return measures

    # PoCL-Remote gets fewer repetitions where each takes it long.
    table.add(
        "launch and clFinish", 1.25, {"native": 1, "wire": 1}, commands("trip", 2000, 300, True)
    )
    table.add(
        "blocking write, launch, blocking read",
        1.25,
        {"native": 1, "wire": 2},
        commands("exchange", 1000, 3, True),
    )
    table.add(
        "each of 10,000 queued launches",
        1.2 if gpu else 2,
        {"native": 1},
        commands("queued", 10000, 2000, False),
    )
    table.add(
        "create 4 KiB from host data, launch, release",
        1 if gpu else 3,
        {"native": 1},
        commands("churn", 2000, 200, False),
    )
    for row in ("write", "read"):
        table.add(f"{row} {MEBIBYTES} MiB", 1.15, {"wire": 1}, bulk(row, snucl, peer))

    cores = str(len(os.sched_getaffinity(0)))
    pair = stage.opencl(stage.snuclrun("-n", "2", "--cores", cores), "all")
    peer_pair = stage.opencl((), "all", start_peer(stage, peer_prefix, 2)) if peer_prefix else None
    table.add(
        f"move {MEBIBYTES} MiB between nodes", 1.15, {"wire": 1}, bulk("move", pair, peer_pair)
    )

    local = stage.opencl(stage.snuclrun("-n", "1", "--local"))
    for row in ("write", "read"):
        measures = {
            "native": native.bulk(row, MEBIBYTES, False),
            "SnuCL": local.bulk(row, MEBIBYTES, False),
        }
        table.add(f"{row} {MEBIBYTES} MiB, own node", 1.3, {"native": 1}, measures)

    starts = take_turns(
        {
            "native": time_to_first_result(stage, {}),
            "SnuCL": time_to_first_result(stage, stage.cluster()),
        },
        rounds,
    )
    floor = starts["native"].median + 0.1
    print_row(
        "start to a cached kernel's result",
        *(figure(starts.get(column)) for column in ("native", "wire", "SnuCL", PEER)),
        "native + 100 ms",
        verdict(starts["SnuCL"].median / floor, 1),
    )
