# SPDX-License-Identifier: MIT
"""What a single-device program gains when several nodes are one device."""

import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean

import applications
from jobs import Program, Side, Work, read_suite
from network import Network, start_nodes
from report import SpeedUpChart, duration, figure, print_heading, print_row, verdict
from subjects import BenchError, Build, Measure, Stage
from turns import Contest

Job = Work | Program
CORES = sorted(os.sched_getaffinity(0))
NEARBY = Network("nearby")
SLOW_NETWORKS = (Network("1 ms", round_trip_us=1000), Network("1 Gbit", megabits=1000))
# The number of nodes for which most targets are stated, and the most for compute-bound work.
USUAL = min(8, len(CORES))
MOST = min(14, len(CORES))
# As in works.c.
GRID_ROW_BYTES = 2048 * 4
STEPS = 100


def alone(cluster: Side, node: int = 0) -> Side:
    return cluster.having(SNUCL_DEVICES=f"node{node}")


def joined(cluster: Side, members: int, first: int = 0) -> Side:
    devices = ",".join(f"node{node}" for node in range(first, first + members))
    return cluster.having(SNUCL_AS_ONE="1", SNUCL_DEVICES=devices)


def native(cores: int) -> Side:
    variables = {"POCL_MAX_PTHREAD_COUNT": str(cores), "POCL_CPU_MAX_CU_COUNT": str(cores)}
    return Side(variables, ["taskset", "-c", ",".join(map(str, CORES[:cores]))])


def seconds(job: Job, side: Side) -> Measure:
    return lambda: job.run(side).seconds


def agrees_natively(job: Job) -> bool:
    """A user's program may go another way on more compute units, which is no fault of ours."""
    try:
        job.run(native(USUAL))
    except BenchError as error:
        print(f"bench: on the driver alone, {error}", file=sys.stderr)
        return False
    return True


def share_split(job: Job, side: Side) -> str:
    output = job.run(side.having(SNUCL_STATS="1")).output
    shares = re.findall(r"^snucl: ([\d.]+%) of the kernels' busy time was split", output, re.M)
    return ", ".join(shares) or "-"


class Bench:
    def __init__(self, stage: Stage, contest: Contest) -> None:
        self.stage = stage
        self.contest = contest
        self.ours = contest.builds[0]
        self.failed: list[str] = []
        # The names of jobs.
        self.warm: set[str] = set()
        self.has_limit: set[str] = set()
        self.chart = SpeedUpChart(f"Single-device programs on {USUAL} nodes of one core")

    def clusters(
        self, scene: Stage, cores: Sequence[Sequence[int]], network: Network = NEARBY
    ) -> Callable[[Build], Side]:
        """Each build's cluster is started when it is first wanted."""
        kernels = self.stage.folder / "cache"
        return cache(lambda build: Side(start_nodes(scene, build, cores, network, kernels)))

    def one_core_nodes(
        self, scene: Stage, count: int, network: Network = NEARBY
    ) -> Callable[[Build], Side]:
        return self.clusters(scene, [[CORES[n % len(CORES)]] for n in range(count)], network)

    def work(self, name: str, request: str) -> Work:
        return Work(name, request, self.stage)

    def own_works(self, scale: int) -> list[Job]:
        return [
            self.work(f"GEMM, {512 * scale} x 512 x 512", f"gemm={scale}"),
            self.work(f"stencil, 2048 x {512 * scale} x {STEPS}", f"stencil={scale}"),
            self.work("compute-bound", f"compute={scale}"),
            self.work("scatter", f"scatter={scale}"),
            self.work("histogram", f"histogram={scale}"),
            self.work("2,000 tiny launches", "tiny=2000"),
        ]

    def warm_up(self, jobs: Sequence[Job], nodes: int) -> None:
        """Fills the caches with the code of both whole launches and parts, all jobs at once."""

        def warm(index: int, job: Job) -> None:
            try:
                # The base runs first, so that it sets the result.
                job.run(alone(clusters[0], index % nodes))
                if agrees_natively(job):
                    self.has_limit.add(job.name)
                for cluster in clusters:
                    # Each member compiles for itself, so two leave the other cores free.
                    pair = joined(cluster, min(2, nodes), index % max(nodes // 2, 1) * 2)
                    job.run(pair.having(SNUCL_SPLIT="always"))
                    job.run(joined(cluster, nodes))
            except BenchError as error:
                print(f"bench: {error}", file=sys.stderr)
                self.failed.append(f"warming up: {job.name}")

        cold = [job for job in jobs if job.name not in self.warm]
        self.warm.update(job.name for job in cold)
        if cold:
            with self.stage.scene() as scene, ThreadPoolExecutor(len(CORES)) as pool:
                clusters = list(map(self.one_core_nodes(scene, nodes), self.contest.builds))
                list(pool.map(warm, range(len(cold)), cold))

    def speed_up(
        self, row: str, job: Job, cluster: Callable[[Build], Side], nodes: int, is_nearby: bool
    ) -> tuple[float, list[str]]:
        """Returns the speed-up, and the other cells of its row."""
        others = {"base": seconds(job, alone(cluster(self.ours)))}
        if is_nearby and job.name in self.has_limit:
            others["limit"] = seconds(job, native(nodes))
        results = self.contest.run(
            {row: lambda build: seconds(job, joined(cluster(build), nodes))},
            others,
            warm_rounds=self.contest.rounds if is_nearby else (self.contest.rounds + 1) // 2,
        )
        base, limit = results["base"], results.get("limit")
        if limit and nodes == USUAL:
            self.chart.groups[job.name] = {
                "as one device": base.median / results[row].median,
                "PoCL alone": base.median / limit.median,
            }
        return base.median / results[row].median, [
            figure(base),
            figure(results[row]),
            f"{base.median / limit.median:.2f}" if limit else "-",
            share_split(job, joined(cluster(self.ours), nodes)) if is_nearby else "-",
        ]

    def speed_ups(self, jobs: Sequence[Job], nodes: int, network: Network, least: float) -> None:
        title = f"{nodes} nodes, {network.name}"
        jobs = [job for job in jobs if self.contest.wants(f"{title}: {job.name}")]
        if not jobs:
            return
        self.warm_up(jobs, nodes)
        print_heading(title, "Speed-up", "One node", "As one", "PoCL's speed-up", "Time split")
        gains = []
        with self.stage.scene() as scene:
            cluster = self.one_core_nodes(scene, nodes, network)
            for job in jobs:
                row = f"{title}: {job.name}"
                try:
                    gain, cells = self.speed_up(row, job, cluster, nodes, network == NEARBY)
                except BenchError as error:
                    print(f"bench: {error}", file=sys.stderr)
                    print_row(job.name, "FAILED", *"----")
                    self.failed.append(row)
                    continue
                gains.append(gain)
                print_row(job.name, verdict(gain, least, at_least=True), *cells)
        if len(gains) == len(jobs) > 1:
            print_row("geometric mean", f"{geometric_mean(gains):.2f}", *"----")

    def unequal(self, row: str) -> list[str]:
        if len(CORES) < 7:
            return ["skipped: needs 7 cores", "-", "-"]
        job = self.work(row, "compute=8")
        with self.stage.scene() as scene:
            cluster = self.clusters(scene, [CORES[:1], CORES[1:3], CORES[3:7]])
            results = self.contest.run(
                {row: lambda build: seconds(job, joined(cluster(build), 3))},
                {str(node): seconds(job, alone(cluster(self.ours), node)) for node in range(3)},
            )
        ideal = 1 / sum(1 / results[str(node)].median for node in range(3))
        share = verdict(ideal / results[row].median, 0.85, at_least=True)
        return [share, figure(results[row]), duration(ideal)]

    def borders(self, row: str) -> list[str]:
        members = max(USUAL, 2)
        border = 2 * (members - 1) * GRID_ROW_BYTES

        def moved(side: Side, steps: int) -> int:
            output = self.work(row, f"steps={steps}").run(side).output
            found = re.search(r"^snucl: stencil .* (\d+)$", output, re.MULTILINE)
            if not found:
                raise BenchError(f"the statistics have no row for the stencil:\n{output}")
            return int(found[1])

        def each_step(cluster: Side) -> Measure:
            side = joined(cluster, members).having(SNUCL_STATS="1", SNUCL_SPLIT="always")
            return lambda: (moved(side, 2 * STEPS) - moved(side, STEPS)) / STEPS

        with self.stage.scene() as scene:
            cluster = self.one_core_nodes(scene, members)
            results = self.contest.run(
                {row: lambda build: each_step(cluster(build))},
                show=lambda samples: f"{samples.median:.0f} B",
            )
        found = results[row].median
        return [verdict(found / border, 2), f"{found:.0f} B", f"{border} B"]

    def repeated(self, row: str) -> list[str]:
        def each_member(build: Build) -> Measure:
            variables = {"SNUCL_AS_ONE": "1", "SNUCL_SPLIT": "always", "SNUCL_DEVICES": "cpu"}
            program = scene.subject(
                [*build.snuclrun("-n", "64"), self.stage.program("works"), "cpu", "one"], variables
            )
            return lambda: program.ask("repeated=300")[0] / 64

        with self.stage.scene() as scene:
            samples = self.contest.run({row: each_member})[row]
        return [verdict(samples.median * 1e6, 10), figure(samples), "-"]

    def start_up(self, row: str) -> list[str]:
        def whole_process(side: Side) -> float:
            start = time.monotonic()
            self.work(row, "tiny=1").run(side)
            return time.monotonic() - start

        with self.stage.scene() as scene:
            cluster = self.one_core_nodes(scene, 8)
            results = self.contest.run(
                {row: lambda build: partial(whole_process, joined(cluster(build), 8))},
                {"base": partial(whole_process, alone(cluster(self.ours)))},
            )
        added = results[row].median - results["base"].median
        return [verdict(added, 0.5), figure(results[row]), figure(results["base"])]

    def one_member(self, request: str, row: str) -> list[str]:
        device_type = self.stage.device_type
        job = Work(row, request, self.stage, device_type)

        def through(build: Build) -> Measure:
            launcher = build.snuclrun("-n", "1")
            return seconds(job, Side({"SNUCL_AS_ONE": "1", "SNUCL_DEVICES": device_type}, launcher))

        results = self.contest.run({row: through}, {"native": seconds(job, Side({}))})
        share = verdict(results["native"].median / results[row].median, 0.95, at_least=True)
        return [share, figure(results[row]), figure(results["native"])]

    def other_targets(self) -> None:
        scale = 64 if self.stage.device_type == "gpu" else len(CORES)
        rows: dict[str, Callable[[str], list[str]]] = {
            "members of 1, 2 and 4 cores: of their sum": self.unequal,
            "a stencil's step: bytes, to its border's": self.borders,
            "a launch on 64 members: our us for each": self.repeated,
            "starting 8 members: seconds added": self.start_up,
            "one member, GEMM: of native": partial(self.one_member, f"gemm={scale}"),
            "one member, compute-bound: of native": partial(self.one_member, f"compute={scale}"),
        }
        wanted = [row for row in rows if self.contest.wants(row)]
        if wanted:
            print_heading("Other targets", "Figure", "As one", "Beside")
        for row in wanted:
            print_row(row, *rows[row](row))


def run(stage: Stage, contest: Contest, suite: Path | None, chart: Path | None) -> None:
    bench = Bench(stage, contest)
    jobs: Sequence[Job] = bench.own_works(max(1, USUAL // 2))
    if suite:
        jobs = read_suite(suite, stage)
    for network in (NEARBY, *SLOW_NETWORKS):
        bench.speed_ups(jobs, USUAL, network, 0.9)
    if chart and bench.chart.groups:
        bench.chart.save(chart)
    if not suite:
        compute = bench.work("compute-bound, larger", f"compute={2 * MOST}")
        bench.speed_ups([compute], MOST, NEARBY, round(MOST * 12 / 14, 2))
        bench.other_targets()
        if stage.device_type == "gpu":
            applications.run(stage, contest, as_one=True)
    if bench.failed:
        raise BenchError(f"these failed: {'; '.join(bench.failed)}")
