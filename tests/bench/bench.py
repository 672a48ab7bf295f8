# SPDX-License-Identifier: MIT
"""The parts of scripts/bench. That script checks the arguments."""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import applications
import as_one
import flatness
import module
import overhead
import scale
import together
from report import Chart
from subjects import BenchError, Build, Stage
from turns import Contest

PARTS: dict[str, Callable[[Stage, Contest], None]] = {
    "applications": applications.run,
    "distance": scale.distance,
    "nodes": scale.more_nodes,
    "together": together.run,
    "flatness": flatness.run,
    "module": module.run,
}


def name_baselines(folders: list[Path]) -> list[Build]:
    """By the last telling word of their paths, if that tells them apart."""
    names = [(folder.parent if folder.name == "build" else folder).name for folder in folders]
    return [
        Build(name if names.count(name) == 1 else str(folder), folder)
        for name, folder in zip(names, folders, strict=True)
    ]


def run_part(options: argparse.Namespace, contest: Contest) -> None:
    with Stage(options.build / "tests/bench", options.type) as stage:
        if options.part == "overhead":
            chart = Chart(f"One {options.type.upper()} device over loopback TCP; shorter is better")
            overhead.run(stage, contest, options.pocl_remote, chart)
            if options.chart and chart.groups:
                chart.save(options.chart)
        elif options.part == "as-one":
            as_one.run(stage, contest, options.suite, options.chart)
        else:
            PARTS[options.part](stage, contest)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--baseline", type=Path, action="append", default=[])
    parser.add_argument("--type", required=True)
    parser.add_argument("--rounds", type=int, required=True)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--only", default="")
    parser.add_argument("--pocl-remote", type=Path)
    parser.add_argument("--chart", type=Path)
    parser.add_argument("--suite", type=Path)
    parser.add_argument("part")
    options = parser.parse_args()
    builds = [Build("SnuCL", options.build), *name_baselines(options.baseline)]
    contest = Contest(builds, options.rounds, options.only)

    try:
        for _ in range(options.runs):
            run_part(options, contest)
            if not contest.has_match and not contest.rows:
                raise BenchError(f"no row of {options.part} matches '{options.only}'")
            contest.end_run()
    finally:
        # What was measured is worth having even if a later row fails.
        contest.print_baselines()


try:
    main()
except (BenchError, OSError, re.error, subprocess.CalledProcessError) as error:
    sys.exit(f"bench: {error}")
