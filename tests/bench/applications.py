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
HASHCAT_OUT_OF_TIME = 4


def rate(command: Command, pattern: str, variables: Mapping[str, str], status: int = 0) -> Measure:
    """The best of the figures that the command prints."""

    def measure() -> float:
        ended = subprocess.run(
            command,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            check=False,
        )
        if ended.returncode != status:
            raise BenchError(f"{command!r} ended with {ended.returncode}:\n{ended.stdout}")
        figures = re.findall(pattern, ended.stdout, re.MULTILINE)
        if not figures:
            raise BenchError(f"no figure in the output of {command!r}:\n{ended.stdout}")
        return max(map(float, figures))

    return measure


def hashcat(device_type: str, variables: Mapping[str, str], launcher: Command) -> Measure:
    """The search of hashcat's own benchmark, which would time only its last kernel.

    Before it starts, hashcat checks the kernel against a known hash.
    """
    command = [*launcher, "hashcat", "-m0", "-a3", "-O", "-w3", "--runtime=2", "--force"]
    command += ["--potfile-disable", "--restore-disable", "--logfile-disable", "--machine-readable"]
    command += ["--backend-ignore-cuda", "--backend-ignore-hip"]
    command += ["-D2" if device_type == "gpu" else "-D1", "0" * 32, "?b" * 7]
    return rate(command, r"\tSPEED\t(\d+)\t1000\t", variables, HASHCAT_OUT_OF_TIME)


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
    compare("hashcat MD5, MH/s", 1e6, partial(hashcat, stage.device_type, variables))

    def clpeak(option: str, launcher: Command) -> Measure:
        # Loaders differ in the order of their platforms.
        platform = rate([*launcher, *stage.opencl_command(), "platform=1"], r"=1 (\d+)", variables)
        command = [*launcher, "clpeak", "--platform", f"{platform():.0f}", "--device", "0", option]
        return rate(command, r"^ +(?:float|int)\d* *: ([\d.]+)$", variables)

    for name, option in (("single precision", "--compute-sp"), ("integers", "--compute-integer")):
        compare(f"clpeak, {name}, G/s", 1, partial(clpeak, option))
