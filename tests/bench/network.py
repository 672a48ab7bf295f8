# SPDX-License-Identifier: MIT
"""Clusters on loopback whose nodes have chosen cores, and whose links may be slow."""

import socket
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from pathlib import Path

from subjects import LOOPBACK, Build, Stage, is_listening, wait_until


@dataclass(frozen=True)
class Network:
    """What holds for every link, those between workers included."""

    name: str
    round_trip_us: int = 0
    megabits: int = 0


def reserve_port(stage: Stage) -> int:
    """While it is bound here, only a server that names it can have it."""
    holder = stage.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((LOOPBACK, 0))
    return int(holder.getsockname()[1])


def lay_links(stage: Stage, count: int, network: Network) -> list[list[int]]:
    """For each node, the ports at which it reaches each node. Its own is where it listens."""
    if not network.round_trip_us and not network.megabits:
        return [[reserve_port(stage) for _ in range(count)]] * count
    ports = [[reserve_port(stage) for _ in range(count)] for _ in range(count)]
    pairs = list(permutations(range(count), 2))
    routes = [f"{ports[a][b]}:{ports[b][b]}:{a}:{b}" for a, b in pairs]
    stage.start(
        [stage.program("relay"), str(network.round_trip_us), str(network.megabits), *routes]
    )
    last_from, last_to = pairs[-1]
    wait_until("the relay", lambda: is_listening(str(ports[last_from][last_to])))
    return ports


def sees_devices(build: Build, daemon: Path, count: int) -> bool:
    status = subprocess.run(
        [build.program("snuclctl")],
        env={"SNUCL_SOCKET": str(daemon)},
        capture_output=True,
        check=False,
    )
    return status.stdout.count(b" cpu0 ") == count


def start_nodes(
    stage: Stage, build: Build, cores: Sequence[Sequence[int]], network: Network, cache: Path
) -> dict[str, str]:
    """Starts node0 onwards, and one without devices. Returns the variables of a program there."""
    folder = Path(tempfile.mkdtemp(dir=stage.folder))
    names = [*(f"node{index}" for index in range(len(cores))), "host"]
    cpus = [*(",".join(map(str, own)) for own in cores), "none"]
    # Workers of a root daemon run as another user, who must reach their folders.
    for path in (stage.folder, folder, cache.parent):
        path.chmod(0o711)
    subprocess.run([build.program("snuclctl"), "keygen", folder / "key"], check=True,
                   stdout=subprocess.DEVNULL)  # fmt: skip
    for name, own, ports in zip(names, cpus, lay_links(stage, len(names), network), strict=True):
        nodes = " ".join(f"{n}={LOOPBACK}:{port}" for n, port in zip(names, ports, strict=True))
        (folder / name).write_text(
            f"[cluster]\nnodes = {nodes}\nkey = key\n[node]\nname = {name}\nlisten = {LOOPBACK}\n"
            f"socket = {name}.sock\ncache = {cache}\ncpus = {own}\ngpus = none\n"
        )
        stage.start([build.program("snucld"), "--config", folder / name], quiet=True)
    for name in names:
        wait_until(
            f"the devices on {name}",
            partial(sees_devices, build, folder / f"{name}.sock", len(cores)),
        )
    (folder / "snucl.icd").write_text(f"{build.folder / 'lib/libsnucl.so.1'}\n")
    return {
        "SNUCL_SOCKET": str(folder / "host.sock"),
        "OCL_ICD_VENDORS": f"{folder}/",
        "OCL_ICD_FILENAMES": "",
    }
