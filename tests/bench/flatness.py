# SPDX-License-Identifier: MIT
"""Whether a command costs the same among ten times as many commands, buffers or nodes."""

from collections.abc import Sequence
from functools import cache, partial

from report import figure, print_heading, print_row, verdict
from subjects import Build, Measure, Samples, Stage, Subject
from turns import Contest, take_turns

LIMIT = 1.25
# Each with its row in the program, and the smaller count.
BACKLOGS = {
    "reads behind a slow kernel": ("reads", 16_000),
    "reads behind a user event": ("gated", 16_000),
    "out-of-order barriers": ("barriers", 4_000),
    "scattered writes, descending": ("descending", 60_000),
    "scattered writes, shuffled": ("shuffled", 60_000),
}
# Where a command's cost grows this much in one step, another step may take hours or all memory.
HOPELESS_GROWTH = 4


def print_pair(name: str, limit: float, times: Sequence[Samples], peaks: Sequence[float]) -> None:
    """The second of each is missing if the large size was not run."""
    memory = [f"{peak / 2**20:.1f} MiB" for peak in peaks]
    if len(times) == 2:
        print_row(name, *map(figure, times), verdict(times[1].median / times[0].median, limit))
        print_row("  the application's peak memory", *memory, f"{peaks[1] / peaks[0]:.2f}")
    else:
        print_row(name, figure(times[0]), "-", "MISSED: not flat even to the small size")
        print_row("  the application's peak memory", *memory, "-", "-")


def compare(
    stage: Stage, contest: Contest, name: str, limit: float, sizes: dict[str, tuple[int, str]]
) -> None:
    """Each size has a title, a number of nodes and a request."""
    # Only CPUs can be had on any number of nodes.
    kind = stage.device_type if all(nodes == 1 for nodes, _ in sizes.values()) else "cpu"
    with stage.scene() as scene:

        @cache
        def program(size: str, build: Build) -> Subject:
            launcher = build.snuclrun("-n", str(sizes[size][0]))
            return scene.opencl(launcher, "all", {"SNUCL_DEVICES": kind}, kind)

        def row(size: str, build: Build) -> Measure:
            return program(size, build).row(sizes[size][1])

        results = contest.run({size: partial(row, size) for size in sizes})
        peaks = [program(size, contest.builds[0]).peak_memory() for size in sizes]
    print_pair(name, limit, list(results.values()), peaks)


def backlog(stage: Stage, contest: Contest, name: str, request: str, small: int) -> None:
    """Baselines may be quadratic here, so they meet our build at a tenth of the small count."""
    ours, tiny = contest.builds[0], small // 10
    with stage.scene() as scene:

        @cache
        def program(count: int, build: Build) -> Subject:
            return scene.opencl(build.snuclrun("-n", "1"))

        def row(count: int, build: Build) -> Measure:
            return program(count, build).row(f"{request}={count}")

        [first] = contest.run({f"each of {tiny:,} {name}": partial(row, tiny)}).values()
        # A process's first figure includes its warming up.
        flat = any(row(small, ours)() < HOPELESS_GROWTH * first.median for _ in range(2))
        counts = [small, 10 * small] if flat else [small]
        results = take_turns({n: row(n, ours) for n in counts}, contest.rounds if flat else 2)
        peaks = [program(count, ours).peak_memory() for count in counts]
    print_pair(f"{name}: {small:,}, {10 * small:,}", LIMIT, list(results.values()), peaks)


def run(stage: Stage, contest: Contest) -> None:
    print_heading("For each command", "Small", "Large", "Large / small")

    if contest.wants(name := "launches, of 10^5 and of 10^6"):
        sizes = {f"each of 10^{n} launches": (1, f"queued={10**n}") for n in (5, 6)}
        compare(stage, contest, name, LIMIT, sizes)
    if contest.wants(name := "launches, among 10^3 and 10^4 buffers"):
        sizes = {f"a launch among 10^{n} buffers": (1, f"among={10**n}") for n in (3, 4)}
        compare(stage, contest, name, LIMIT, sizes)
        native = stage.opencl()
        alone = take_turns({n: native.row(f"among={n}") for n in (1000, 10000)}, contest.rounds)
        print_row(
            "  the same on the driver alone",
            *map(figure, alone.values()),
            f"{alone[10000].median / alone[1000].median:.2f}",
        )
    if contest.wants(name := "the application's CPU time, on 2 and 64 nodes"):
        sizes = {f"a launch's CPU time, on {n} nodes": (n, "turns=128000") for n in (2, 64)}
        compare(stage, contest, name, 1.5, sizes)
    for name, (request, small) in BACKLOGS.items():
        if contest.wants(name):
            backlog(stage, contest, name, request, small)
