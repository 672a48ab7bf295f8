# SPDX-License-Identifier: MIT
"""Compute-bound programs, natively and through SnuCL."""

import os
import re
import subprocess
from collections.abc import Callable

from report import print_heading, print_row, verdict
from subjects import BenchError, Command, Stage, take_turns

SIDE = 4096
# Programs then choose the same kernels on both sides.
SAME_KERNELS = {"SNUCL_PLATFORM": "native"}


def rate(command: Command, pattern: str) -> Callable[[], float]:
    """The best of the figures that the command prints."""

    def measure() -> float:
        output = subprocess.check_output(command, env={**os.environ, **SAME_KERNELS}, text=True)
        figures = re.findall(pattern, output, re.MULTILINE)
        if not figures:
            raise BenchError(f"no figure in the output of {command!r}:\n{output}")
        return max(map(float, figures))

    return measure


def run(stage: Stage, rounds: int) -> None:
    launchers = {"native": (), "SnuCL": stage.snuclrun("-n", "1")}
    print_heading("Program", "Native", "SnuCL", "SnuCL / native")

    def compare(name: str, unit: float, side: Callable[[Command], Callable[[], float]]) -> None:
        results = take_turns({key: side(words) for key, words in launchers.items()}, rounds)
        print_row(
            name,
            *(f"{each.median / unit:.5g} ±{each.spread:.1%}" for each in results.values()),
            verdict(results["SnuCL"].median / results["native"].median, 0.97, at_least=True),
        )

    def sgemm(launcher: Command) -> Callable[[], float]:
        command = [*launcher, stage.program("sgemm"), stage.device_type, "one"]
        seconds = stage.subject(command, SAME_KERNELS).row(f"sgemm={SIDE}")
        return lambda: 2 * SIDE**3 / seconds()

    compare(f"CLBlast SGEMM at {SIDE}, GFLOP/s", 1e9, sgemm)
    # Its benchmark checks each kernel against a known hash first.
    hashcat = ["hashcat", "-b", "-m0", "--machine-readable", "--force", "--backend-ignore-cuda"]
    hashcat += ["--backend-ignore-hip", "-D2" if stage.device_type == "gpu" else "-D1"]
    compare("hashcat MD5, MH/s", 1e6, lambda words: rate([*words, *hashcat], r"^\d+:0:.*:(\d+)$"))
    for name, option in (("single precision", "--compute-sp"), ("integers", "--compute-integer")):
        clpeak = ["clpeak", "--platform", "0", "--device", "0", option]
        compare(
            f"clpeak, {name}, G/s",
            1,
            lambda words: rate([*words, *clpeak], r"^ +(?:float|int)\d* *: ([\d.]+)$"),  # noqa: B023
        )
