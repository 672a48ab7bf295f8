# SPDX-License-Identifier: MIT
"""relay.py PORT TARGET: joins callers at one loopback port to another, and spoils links on request.

Each line on standard input is an order, and is printed once it holds. Connections are links unless
they come between "channels" and "links".

  reset    resets the links that there are
  swallow  drops what those links carry from now on, both ways, and prints "swallowed" each time
  close    refuses new connections, until "open"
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


def listen() -> None:
    global listener
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    selector.register(listener, selectors.EVENT_READ)


def forget(end: socket.socket) -> None:
    selector.unregister(end)
    del partner[end]
    links.discard(end)
    end.close()


def accept(server: socket.socket) -> None:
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


def carry(end: socket.socket) -> None:
    other = partner[end]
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
    global takes_links
    if order == "reset":
        for end in list(links):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            forget(end)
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
