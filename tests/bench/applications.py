# SPDX-License-Identifier: MIT
"""Compute-bound programs, natively and through SnuCL."""

import os
import re
import subprocess
from collections.abc import Callable, Mapping
from functools import partial

from report import print_heading, print_row, verdict
from subjects import BenchError, Command, Measure, Samples, Stage
from turns import Contest

SIDE = 4096


def rate(command: Command, pattern: str, variables: Mapping[str, str]) -> Measure:
    """The best of the figures that the command prints."""

    def measure() -> float:
        output = subprocess.check_output(command, env={**os.environ, **variables}, text=True)
        figures = re.findall(pattern, output, re.MULTILINE)
        if not figures:
            raise BenchError(f"no figure in the output of {command!r}:\n{output}")
        return max(map(float, figures))

    return measure


def run(stage: Stage, contest: Contest, as_one: bool = False) -> None:
    # With the native platform's name, programs choose the same kernels on both sides.
    variables = {"SNUCL_PLATFORM": "native", "SNUCL_DEVICES": stage.device_type}
    variables |= {"SNUCL_AS_ONE": "1"} if as_one else {}
    least = 0.95 if as_one else 0.97
    print_heading("Program", "Native", "SnuCL", "SnuCL / native")

    def compare(name: str, unit: float, side: Callable[[Command], Measure]) -> None:
        def show(samples: Samples) -> str:
            return f"{samples.median / unit:.5g} ±{samples.spread:.1%}"

        if not contest.wants(name):
            return
        results = contest.run(
            {name: lambda build: side(build.snuclrun("-n", "1"))},
            {"native": side(())},
            show,
            is_speed=True,
        )
        ratio = results[name].median / results["native"].median
        print_row(name, *map(show, results.values()), verdict(ratio, least, at_least=True))

    def sgemm(launcher: Command) -> Measure:
        command = [*launcher, stage.program("sgemm"), stage.device_type, "one"]
        seconds = stage.subject(command, variables).row(f"sgemm={SIDE}")
        return lambda: 2 * SIDE**3 / seconds()

    compare(f"CLBlast SGEMM at {SIDE}, GFLOP/s", 1e9, sgemm)
    # Its benchmark checks each kernel against a known hash first.
    hashcat = ["hashcat", "-b", "-m0", "--machine-readable", "--force", "--backend-ignore-cuda"]
    hashcat += ["--backend-ignore-hip", "-D2" if stage.device_type == "gpu" else "-D1"]
    md5 = r"^\d+:0:.*:(\d+)$"
    compare("hashcat MD5, MH/s", 1e6, lambda words: rate([*words, *hashcat], md5, variables))

    def clpeak(option: str, launcher: Command) -> Measure:
        # Loaders differ in the order of their platforms.
        platform = rate([*launcher, *stage.opencl_command(), "platform=1"], r"=1 (\d+)", variables)
        command = [*launcher, "clpeak", "--platform", f"{platform():.0f}", "--device", "0", option]
        return rate(command, r"^ +(?:float|int)\d* *: ([\d.]+)$", variables)

    for name, option in (("single precision", "--compute-sp"), ("integers", "--compute-integer")):
        compare(f"clpeak, {name}, G/s", 1, partial(clpeak, option))
