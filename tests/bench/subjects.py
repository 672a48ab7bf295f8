# SPDX-License-Identifier: MIT
"""Starts the programs that are measured."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

Command = Sequence[str | Path]
Measure = Callable[[], float]
LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 120


class BenchError(Exception):
    """A subject failed, or gave a wrong result."""


@dataclass
class Samples:
    values: list[float]

    @property
    def median(self) -> float:
        return median(self.values)

    @property
    def spread(self) -> float:
        """Half the distance between the quartiles, as a share of the median."""
        if len(self.values) == 1:
            return 0
        low, _, high = quantiles(self.values, method="inclusive")
        return (high - low) / 2 / self.median


@dataclass(frozen=True, eq=False)
class Build:
    """A build folder of SnuCL. The same folder twice makes two sides."""

    name: str
    folder: Path

    def program(self, name: str) -> Path:
        return self.folder / "bin" / name

    def snuclrun(self, *options: str) -> Command:
        return [self.program("snuclrun"), *options, "--"]


class Subject:
    """A program that answers as subject.h describes."""

    def __init__(self, process: "subprocess.Popen[str]", requests: int) -> None:
        self.process = process
        self.requests = requests

    def send(self, request: str) -> None:
        os.write(self.requests, f"{request}\n".encode())

    def answer(self, request: str) -> tuple[float, int]:
        """Returns the figure, and the bytes that crossed loopback meanwhile."""
        for line in self.process.stdout or ():
            words = line.split()
            if words[:1] == [request]:
                return float(words[1]), int(words[2])
        raise BenchError(f"{self.process.args!r} ended with {self.process.wait()} at {request}")

    def ask(self, request: str) -> tuple[float, int]:
        self.send(request)
        return self.answer(request)

    def peak_memory(self) -> float:
        return self.ask("memory=1")[0]

    def row(self, request: str) -> Measure:
        return lambda: self.ask(request)[0]

    def bulk(self, row: str, mebibytes: int, over_tcp: bool) -> Measure:
        def measure() -> float:
            seconds, crossed = self.ask(f"{row}={mebibytes}")
            if over_tcp and crossed < mebibytes << 20:
                raise BenchError(f"only {crossed} bytes of a {row} crossed TCP")
            return seconds

        return measure


def free_port() -> str:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return str(listener.getsockname()[1])


def wait_until(what: str, condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise BenchError(f"gave up waiting for {what}")
        time.sleep(0.05)


def is_listening(port: str) -> bool:
    return f":{int(port):04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()


class Stage(ExitStack):
    """Owns processes and a folder, and ends them all on leaving."""

    def __init__(self, programs: Path, device_type: str) -> None:
        super().__init__()
        self.programs = programs
        self.device_type = device_type
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="snucl-bench.")))
        self.started = 0

    def scene(self) -> "Stage":
        """A stage for processes that should end before this one does."""
        return Stage(self.programs, self.device_type)

    def start(
        self, command: Command, variables: Mapping[str, str] | None = None, quiet: bool = False
    ) -> "subprocess.Popen[str]":
        # PoCL-Remote hangs unless its input is a silent open pipe.
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL if quiet else subprocess.PIPE,
            stderr=subprocess.DEVNULL if quiet else None,
            env={**os.environ, **(variables or {})},
            text=True,
        )
        self.enter_context(process)
        self.callback(process.send_signal, signal.SIGTERM)
        return process

    def subject(self, command: Command, variables: Mapping[str, str] | None = None) -> Subject:
        self.started += 1
        path = self.folder / f"requests{self.started}"
        os.mkfifo(path)
        requests = os.open(path, os.O_RDWR)
        self.callback(os.close, requests)
        return Subject(self.start([*command, "--from", path], variables), requests)

    def program(self, name: str) -> Path:
        return self.programs / name

    def opencl_command(self, devices: str = "one", device_type: str | None = None) -> Command:
        return [self.program("opencl"), device_type or self.device_type, devices]

    def opencl(
        self,
        launcher: Command = (),
        devices: str = "one",
        variables: Mapping[str, str] | None = None,
        device_type: str | None = None,
    ) -> Subject:
        return self.subject([*launcher, *self.opencl_command(devices, device_type)], variables)

    def relay(self, target: str, round_trip_us: int) -> str:
        """Returns a port that leads to the target over that distance."""
        port = free_port()
        self.start([self.program("relay"), str(round_trip_us), "0", f"{port}:{target}:0:1"])
        wait_until("the relay", lambda: is_listening(port))
        return port

    def wire(self, round_trip_us: int = 0) -> Subject:
        port = free_port()
        self.start([self.program("wire"), "serve", LOOPBACK, port])
        wait_until("the bare server", lambda: is_listening(port))
        if round_trip_us:
            port = self.relay(port, round_trip_us)
        return self.subject([self.program("wire"), LOOPBACK, port])

    def cluster(self, build: Build, round_trip_us: int = 0) -> dict[str, str]:
        """Two daemons, of which the far one has the devices. Returns a program's variables."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        far = free_port()
        seen = self.relay(far, round_trip_us) if round_trip_us else far
        near = f"near={LOOPBACK}:{free_port()}"
        # Workers of a root daemon run as another user, who must reach their folders.
        for path in (self.folder, folder):
            path.chmod(0o711)
        subprocess.run([build.program("snuclctl"), "keygen", folder / "key"], check=True,
                       stdout=subprocess.DEVNULL)  # fmt: skip
        for name, nodes, rest in (
            ("far", f"far={LOOPBACK}:{far}", ""),
            ("near", f"{near} far={LOOPBACK}:{seen}", "cpus = none\ngpus = none\n"),
        ):
            (folder / name).write_text(
                f"[cluster]\nnodes = {nodes}\nkey = key\n[node]\nname = {name}\n"
                f"listen = {LOOPBACK}\nsocket = {name}.sock\ncache = cache\n{rest}"
            )
            self.start([build.program("snucld"), "--config", folder / name], quiet=True)
        # The build's own file would name the original library if the folder is a copy.
        (folder / "snucl.icd").write_text(f"{build.folder / 'lib/libsnucl.so.1'}\n")
        variables = {
            "SNUCL_SOCKET": str(folder / "near.sock"),
            "OCL_ICD_VENDORS": f"{folder}/",
        }

        def shows_device() -> bool:
            status = subprocess.run(
                [build.program("snuclctl")], env=variables, capture_output=True, check=False
            )
            return f" {self.device_type}0 ".encode() in status.stdout

        wait_until("the far node's device", shows_device)
        return variables
