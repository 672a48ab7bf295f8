# SPDX-License-Identifier: MIT
"""The parts of scripts/bench that run on this machine. That script checks the arguments."""

import argparse
import subprocess
import sys
from pathlib import Path

import applications
import overhead
import scale
from report import Chart
from subjects import BenchError, Stage


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--type", required=True)
    parser.add_argument("--rounds", type=int, required=True)
    parser.add_argument("--pocl-remote", type=Path)
    parser.add_argument("--chart", type=Path)
    parser.add_argument("part")
    options = parser.parse_args()

    with Stage(options.build, options.type) as stage:
        if options.part == "overhead":
            chart = Chart(f"One {options.type.upper()} device over loopback TCP; shorter is better")
            overhead.run(stage, options.rounds, options.pocl_remote, chart)
            if options.chart:
                chart.save(options.chart)
        else:
            {
                "applications": applications.run,
                "distance": scale.distance,
                "nodes": scale.more_nodes,
                "flatness": scale.flatness,
            }[options.part](stage, options.rounds)


try:
    main()
except (BenchError, OSError, subprocess.CalledProcessError) as error:
    sys.exit(f"bench: {error}")
