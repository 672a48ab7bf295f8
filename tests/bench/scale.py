# SPDX-License-Identifier: MIT
"""What distance, more nodes, more commands and more buffers cost."""

import os

from report import figure, print_heading, print_row, verdict
from subjects import Stage, take_turns

WORK_ROUNDS = 20000


def distance(stage: Stage, rounds: int) -> None:
    print_heading(
        "Added round trip",
        "Bare round trip",
        "1,000 launches",
        "Round trips more than nearby",
        "Launch",
        "Launch beside a 128 MiB write",
    )
    nearby = stage.opencl(variables=stage.cluster())
    for milliseconds in (1, 10):
        wire = stage.wire(1000 * milliseconds)
        far = stage.opencl(variables=stage.cluster(1000 * milliseconds))
        results = take_turns(
            {
                "wire": wire.row("trip=9"),
                "nearby": nearby.row("queued=1000"),
                "queued": far.row("queued=1000"),
                "trip": far.row("trip=9"),
                "beside": far.row("beside=128"),
            },
            rounds,
        )
        more = 1000 * (results["queued"].median - results["nearby"].median)
        results["queued"].values = [1000 * each for each in results["queued"].values]
        print_row(
            f"{milliseconds} ms",
            figure(results["wire"]),
            figure(results["queued"]),
            f"{more / results['wire'].median:.1f}",
            figure(results["trip"]),
            figure(results["beside"]),
        )


def more_nodes(stage: Stage, rounds: int) -> None:
    counts = [n for n in (1, 2, 4, 8, 14) if n <= len(os.sched_getaffinity(0))]
    jobs = {
        str(n): stage.opencl(
            stage.snuclrun("-n", str(n), "--cores", "1"), "all", {"SNUCL_DEVICES": "cpu"}
        ).row(f"work={WORK_ROUNDS}")
        for n in counts
    }
    results = take_turns(jobs, min(rounds, 3))
    print_heading("A fixed job on nodes of one core", "Time", "Efficiency")
    for nodes, samples in results.items():
        efficiency = results["1"].median / samples.median / int(nodes)
        print_row(nodes, figure(samples), verdict(efficiency, 0.9, at_least=True))


def flatness(stage: Stage, rounds: int) -> None:
    print_heading("For each launch", "Small", "Large", "Large / small")

    def compare(name: str, limit: float, **measures: tuple[int, str]) -> None:
        subjects = {
            size: stage.opencl(stage.snuclrun("-n", str(nodes)), "all", {"SNUCL_DEVICES": "cpu"})
            for size, (nodes, _) in measures.items()
        }
        results = take_turns(
            {size: subjects[size].row(request) for size, (_, request) in measures.items()},
            rounds,
        )
        small, large = results["small"], results["large"]
        print_row(name, figure(small), figure(large), verdict(large.median / small.median, limit))
        peaks = [subject.ask("memory=1")[0] for subject in subjects.values()]
        print_row(
            "  the application's peak memory",
            *(f"{peak / 2**20:.1f} MiB" for peak in peaks),
            f"{peaks[1] / peaks[0]:.2f}",
        )

    compare(
        "time, of 10^5 and of 10^6", 1.25, small=(1, "queued=100000"), large=(1, "queued=1000000")
    )
    compare(
        "time, among 10^3 and 10^4 buffers", 1.25, small=(1, "among=1000"), large=(1, "among=10000")
    )
    native = stage.opencl()
    alone = take_turns({str(n): native.row(f"among={n}") for n in (1000, 10000)}, rounds)
    print_row(
        "  the same on the driver alone",
        *map(figure, alone.values()),
        f"{alone['10000'].median / alone['1000'].median:.2f}",
    )
    compare(
        "the application's CPU time, on 2 and 64 nodes",
        1.5,
        small=(2, "turns=128000"),
        large=(64, "turns=128000"),
    )
