# SPDX-License-Identifier: MIT
"""relay.py PORT TARGET: joins callers at one loopback port to another, and spoils links on request.

Each line on standard input is an order, and is printed once it holds. Connections are links unless
they come between "channels" and "links".

  reset    resets the links that there are
  swallow  drops what those links carry from now on, both ways, and prints "swallowed" each time
  close    refuses new connections, until "open"
  trip:N   resets the next connection at its Nth turn of speech, and prints "tripped"
  mute     drops all that the next connection carries
"""

import os
import selectors
import socket
import struct
import sys

selector = selectors.DefaultSelector()
partner: dict[socket.socket, socket.socket] = {}
links: set[socket.socket] = set()
swallowing: set[socket.socket] = set()
listener: socket.socket | None = None
takes_links = True
next_is_mute = False
turns_left = 0
speaker: socket.socket | None = None
tripping: set[socket.socket] = set()


def listen() -> None:
    global listener
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    selector.register(listener, selectors.EVENT_READ)


def forget(end: socket.socket) -> None:
    selector.unregister(end)
    del partner[end]
    links.discard(end)
    tripping.discard(end)
    end.close()


def reset(ends: set[socket.socket]) -> None:
    for end in list(ends):
        end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        forget(end)


def accept(server: socket.socket) -> None:
    global next_is_mute
    near = server.accept()[0]
    try:
        far = socket.create_connection(("127.0.0.1", int(sys.argv[2])))
    except ConnectionError:
        near.close()
        return
    partner.update({near: far, far: near})
    for end in near, far:
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        selector.register(end, selectors.EVENT_READ)
        if takes_links:
            links.add(end)
    if turns_left and not tripping:
        tripping.update((near, far))
    if next_is_mute:
        swallowing.update((near, far))
    next_is_mute = False


def carry(end: socket.socket) -> None:
    global turns_left, speaker
    other = partner[end]
    if end in tripping and end is not speaker:
        speaker = end
        turns_left -= 1
        if not turns_left:
            reset(tripping)
            print("tripped", flush=True)
            return
    try:
        piece = end.recv(65536)
        if end not in swallowing:
            other.sendall(piece)
    except ConnectionError:
        piece = b""
    if piece and end in swallowing:
        print("swallowed", flush=True)
    elif not piece:
        forget(end)
        if end not in swallowing:
            forget(other)


def obey(order: str) -> None:
    global takes_links, next_is_mute, turns_left
    if order == "reset":
        reset(links)
    elif order.startswith("trip:"):
        turns_left = int(order.removeprefix("trip:"))
    elif order == "mute":
        next_is_mute = True
    elif order == "swallow":
        swallowing.update(links)
    elif order == "close" and listener:
        selector.unregister(listener)
        listener.close()
    elif order == "open":
        listen()
    else:
        takes_links = {"links": True, "channels": False}[order]
    print(order, flush=True)


listen()
selector.register(sys.stdin, selectors.EVENT_READ)
while True:
    source = selector.select()[0][0].fileobj
    if not isinstance(source, socket.socket):
        for line in (os.read(0, 4096) or sys.exit()).decode().split():
            obey(line)
    elif source is listener:
        accept(source)
    else:
        carry(source)
