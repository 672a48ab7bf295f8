# SPDX-License-Identifier: MIT
"""What distance and more nodes cost."""

import os
from functools import cache, partial

from report import figure, print_heading, print_row, verdict
from subjects import Build, Measure, Stage, Subject
from turns import Contest

WORK_ROUNDS = 20000
LAUNCHES = 1000


def distance(stage: Stage, contest: Contest) -> None:
    print_heading(
        "Added round trip",
        "Bare round trip",
        "1,000 launches",
        "Round trips more than nearby",
        "Launch",
        "Launch beside a 128 MiB write",
    )

    @cache
    def program(milliseconds: int, build: Build) -> Subject:
        return stage.opencl(variables=stage.cluster(build, 1000 * milliseconds))

    def row(milliseconds: int, request: str, build: Build) -> Measure:
        return program(milliseconds, build).row(request)

    def all_launches(milliseconds: int, build: Build) -> Measure:
        each = row(milliseconds, f"queued={LAUNCHES}", build)
        return lambda: LAUNCHES * each()

    for milliseconds in (1, 10):
        name = f"{milliseconds} ms"
        if not contest.wants(name):
            continue
        queued, trip = f"{name}: 1,000 launches", f"{name}: a launch"
        beside = f"{name}: a launch beside a 128 MiB write"
        results = contest.run(
            {
                queued: partial(all_launches, milliseconds),
                trip: partial(row, milliseconds, "trip=9"),
                beside: partial(row, milliseconds, "beside=128"),
            },
            {
                "wire": stage.wire(1000 * milliseconds).row("trip=9"),
                "nearby": all_launches(0, contest.builds[0]),
            },
        )
        more = results[queued].median - results["nearby"].median
        print_row(
            name,
            figure(results["wire"]),
            figure(results[queued]),
            f"{more / results['wire'].median:.1f}",
            figure(results[trip]),
            figure(results[beside]),
        )


def more_nodes(stage: Stage, contest: Contest) -> None:
    def job(nodes: int, build: Build) -> Measure:
        launcher = build.snuclrun("-n", str(nodes), "--cores", "1")
        program = stage.opencl(launcher, "all", {"SNUCL_DEVICES": "cpu"}, "cpu")
        return program.row(f"work={WORK_ROUNDS}")

    cores = len(os.sched_getaffinity(0))
    counts = [1, *(n for n in (2, 4, 8, 14) if n <= cores and contest.wants(str(n)))]
    contest.rounds = min(contest.rounds, 3)
    results = contest.run({f"a fixed job, nodes: {n}": partial(job, n) for n in counts})
    times = list(results.values())
    print_heading("A fixed job on nodes of one core", "Time", "Efficiency")
    for nodes, samples in zip(counts, times, strict=True):
        efficiency = times[0].median / samples.median / nodes
        print_row(str(nodes), figure(samples), verdict(efficiency, 0.9, at_least=True))
