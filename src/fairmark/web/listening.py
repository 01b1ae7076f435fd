"""Answering HTTP on a port."""

from __future__ import annotations

import logging
import socket
import threading
from collections.abc import Sequence
from typing import Any
from wsgiref.types import WSGIApplication

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server

from fairmark.basics.errors import FairmarkError
from fairmark.basics.times import now

# Waitress puts "HTTP_" before each header's name. It makes a client's names capitals, so none can send this.
_RECEIVED = "fairmark.received"
RECEIVED = f"HTTP_{_RECEIVED}"  # in a request's environ: when its last byte came, as ISO text in UTC


class _StampingParser(HTTPRequestParser):
    """The app may get a request much later, if every thread is busy."""

    def received(self, data: bytes) -> int:
        used = super().received(data)
        if self.completed:
            self.headers[_RECEIVED] = now().isoformat()
        return used


class _StampingChannel(HTTPChannel):
    parser_class = _StampingParser


def listen(host: str, ports: Sequence[int]) -> socket.socket:
    """On the first of these ports that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports:
        try:
            return socket.create_server((host, port), family=family)
        except (OSError, UnicodeError, TypeError) as error:
            cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
    where = host if len(ports) > 1 else f"port {port} of {host}"
    raise FairmarkError(f"Cannot listen on {where} ({cause}). Give another --port or --host.")


def own_address(host: str, listener: socket.socket) -> str:
    name = f"[{host}]" if ":" in host else host
    if host in ("0.0.0.0", "::"):
        name = socket.getfqdn()
    return f"http://{name}:{listener.getsockname()[1]}/"


def answer_in_background(app: WSGIApplication, listener: socket.socket, **options: Any) -> None:
    """`options` are waitress's."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server: Any = create_server(app, sockets=[listener], asyncore_use_poll=True, **options)
    server.channel_class = _StampingChannel
    threading.Thread(target=server.run, daemon=True).start()
