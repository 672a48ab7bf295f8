# SPDX-License-Identifier: MIT
"""Single-device programs, ours or a user's, each run as a fresh process and checked."""

import os
import re
import signal
import subprocess
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from subjects import BenchError, Command, Stage

PATIENCE_SECONDS = 600
MAX_SUITE_BYTES = 1 << 20


@dataclass(frozen=True)
class Side:
    """Where a program runs."""

    variables: Mapping[str, str]
    launcher: Command = ()

    def having(self, **variables: str) -> "Side":
        return Side({**self.variables, **variables}, self.launcher)


@dataclass
class Outcome:
    seconds: float
    output: str


def execute(name: str, side: Side, command: Command, folder: Path | None = None) -> str:
    """Returns what it printed. An empty value unsets a variable."""
    variables = {**os.environ, "SNUCL_AS_ONE": "", **side.variables}
    with subprocess.Popen(
        [*side.launcher, *command],
        cwd=folder,
        env={key: value for key, value in variables.items() if value},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            output = process.communicate(timeout=PATIENCE_SECONDS)[0].decode(errors="replace")
        except subprocess.TimeoutExpired:
            raise BenchError(f"{name} did not end within {PATIENCE_SECONDS} s") from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise BenchError(f"{name} ended with {process.returncode}:\n{output[-1000:]}")
    return output


@dataclass
class Work:
    """A row of works.c, which times and checks itself."""

    name: str
    request: str
    stage: Stage
    device_type: str = "cpu"

    def run(self, side: Side) -> Outcome:
        command: Command = [self.stage.program("works"), self.device_type, "one", self.request]
        output = execute(self.name, side, command)
        found = re.search(rf"^{self.request} (\S+)", output, re.MULTILINE)
        if not found:
            raise BenchError(f"{self.name} gave no figure:\n{output}")
        return Outcome(float(found[1]), output)


@dataclass
class Program:
    """A user's, under stopwatch.c. Its first run sets the bytes that all must read."""

    name: str
    folder: Path
    command: str
    # If given, output that matches it is the proof instead.
    success: re.Pattern[str] | None
    stage: Stage
    first_digests: list[list[str]] | None = None

    def run(self, side: Side) -> Outcome:
        record = self.stage.folder / f"stopwatch{threading.get_ident()}"
        record.write_text("")
        timed = side.having(
            LD_PRELOAD=str(self.stage.program("stopwatch.so")), STOPWATCH_FILE=str(record)
        )
        output = execute(self.name, timed, ["sh", "-c", self.command], self.folder)
        lines = [line.split() for line in record.read_text().splitlines()]
        if not lines:
            raise BenchError(f"{self.name} made no blocking call of OpenCL:\n{output[-1000:]}")
        self.check(output, [line[1:] for line in lines])
        return Outcome(sum(float(line[0]) for line in lines), output)

    def check(self, output: str, digests: list[list[str]]) -> None:
        if self.success:
            if not self.success.search(output):
                raise BenchError(
                    f"{self.name} did not print '{self.success.pattern}':\n{output[-4000:]}"
                )
        elif all(size == "0" for size, _ in digests):
            raise BenchError(f"{self.name} read no buffer; give a pattern that proves its result")
        elif self.first_digests is None:
            self.first_digests = digests
        elif digests != self.first_digests:
            raise BenchError(f"{self.name} read other bytes than on one node")


def read_suite(path: Path, stage: Stage) -> list[Program]:
    """Each line has a name, a folder, a command and perhaps a pattern, with tabs between them."""
    if path.stat().st_size > MAX_SUITE_BYTES:
        raise BenchError(f"{path} is larger than {MAX_SUITE_BYTES} bytes")
    programs: dict[str, Program] = {}
    for number, line in enumerate(path.read_text(errors="surrogateescape").splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        where, fields = f"{path}:{number}", re.split("\t+", line.strip())
        if len(fields) not in (3, 4):
            raise BenchError(f"{where}: not NAME, FOLDER, COMMAND and perhaps PATTERN, with tabs")
        name, folder = fields[0], path.parent / fields[1]
        if name in programs:
            raise BenchError(f"{where}: {name} is named twice")
        if not folder.is_dir():
            raise BenchError(f"{where}: there is no folder {folder}")
        try:
            success = re.compile(fields[3], re.MULTILINE) if fields[3:] else None
        except re.error as error:
            raise BenchError(f"{where}: bad pattern: {error}") from None
        programs[name] = Program(name, folder, fields[2], success, stage)
    if not programs:
        raise BenchError(f"{path} names no program")
    return list(programs.values())
