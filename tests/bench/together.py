# SPDX-License-Identifier: MIT
"""Large transfers with several nodes at once, from one program and from several."""

import os
from collections.abc import Callable, Sequence
from functools import cache, partial

from report import print_heading, print_row, verdict
from subjects import BenchError, Build, Measure, Samples, Stage, Subject
from turns import Contest

NODES = 4
MEBIBYTES = 128
WANTED_CORES = 16


def speed(samples: Samples) -> str:
    return f"{samples.median / 1e9:.3g} GB/s ±{samples.spread:.0%}"


def summed_speed(programs: Sequence[Subject], nodes: int, direction: str, row: str) -> Measure:
    """Each program has that many nodes. All of them begin each step together."""
    size = nodes * (MEBIBYTES << 20)

    def ask_all(name: str) -> list[tuple[float, int]]:
        request = f"{name}={MEBIBYTES}"
        for program in programs:
            program.send(request)
        return [program.answer(request) for program in programs]

    def measure() -> float:
        if any(devices != nodes for devices, _ in ask_all(f"prepare_{direction}s")):
            raise BenchError(f"a program does not have exactly {nodes} devices")
        answers = ask_all(row)
        ask_all("verify")
        if any(crossed < size for _, crossed in answers):
            raise BenchError(f"not all bytes of a {direction} crossed TCP")
        return sum(size / seconds for seconds, _ in answers)

    return measure


def run(stage: Stage, contest: Contest) -> None:
    cores = len(os.sched_getaffinity(0))
    if cores < WANTED_CORES:
        print(
            f"\nThese rows are meant for {WANTED_CORES} cores. With {cores}, the programs and the"
            " nodes compete for them, so the target is not judged."
        )
    print_heading(
        f"{MEBIBYTES} MiB for each node",
        "One node",
        f"{NODES} programs",
        "One program",
        f"One / {NODES} programs",
    )

    # Every program has a whole cluster, so that its nodes have the same cores on all sides.
    @cache
    def program(build: Build, devices: str) -> Subject:
        launcher = build.snuclrun("-n", str(NODES))
        kinds = "all" if devices == "cpu" else "one"
        return stage.opencl(launcher, kinds, {"SNUCL_DEVICES": devices}, "cpu")

    def apart(build: Build, count: int) -> list[Subject]:
        return [program(build, f"node{node}") for node in range(count)]

    def compare(direction: str) -> None:
        alone, several = f"{direction}, one node", f"{direction}, {NODES} programs"
        single = f"{direction} {NODES} nodes, non-blocking"
        threads = f"{direction} {NODES} nodes, blocking in {NODES} threads"
        wanted = [name for name in (single, threads) if contest.wants(name)]
        if not wanted:
            return
        measures: dict[str, Callable[[Build], Measure]] = {
            alone: lambda build: summed_speed(apart(build, 1), 1, direction, "at_once"),
            several: lambda build: summed_speed(apart(build, NODES), 1, direction, "at_once"),
        }
        for name in wanted:
            row = "at_once" if name == single else "threads"
            measures[name] = partial(whole, direction, row)
        results = contest.run(measures, show=speed, is_speed=True)
        for name in wanted:
            ratio = results[name].median / results[several].median
            print_row(
                name,
                *(speed(results[column]) for column in (alone, several, name)),
                verdict(ratio, 0.8, at_least=True) if cores >= WANTED_CORES else f"{ratio:.2f}",
            )

    def whole(direction: str, row: str, build: Build) -> Measure:
        return summed_speed([program(build, "cpu")], NODES, direction, row)

    compare("write")
    compare("read")
