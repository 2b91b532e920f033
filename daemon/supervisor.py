"""Reporting to systemd, when it is what started us."""

import os
import socket
from contextlib import suppress


def tell_systemd(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(message.encode(), f"\0{address[1:]}" if address[0] == "@" else address)
