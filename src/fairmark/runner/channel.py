"""JSON messages over a socket, each behind its length."""

from __future__ import annotations

import json
import socket
from collections.abc import Sequence
from typing import Any, TypedDict

Message = dict[str, Any]

MAX_MESSAGE = 512 * 2**20
_HEADER = 4


class CellRequest(TypedDict):
    source: str
    secret: bool  # a test, whose text is to be forgotten once it has run
    record: str  # a name under which the judge can later ask what the cell printed and drew
    watch: Sequence[str]  # a test's calls and variables, whose values are reported if it fails


def cell_request(
    source: str, *, secret: bool = False, record: str = "", watch: Sequence[str] = ()
) -> Message:
    return dict(CellRequest(source=source, secret=secret, record=record, watch=watch))


class Garbled(Exception):
    """The other side sent something that is not a message."""


def frame(message: Message) -> bytes:
    body = json.dumps(message).encode()
    return len(body).to_bytes(_HEADER, "big") + body


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._buffer = bytearray()

    def send(self, message: Message) -> None:
        self.socket.sendall(frame(message))

    def receive(self) -> Message:
        while (message := self.take()) is None:
            self.fill()
        return message

    def fill(self) -> None:
        data = self.socket.recv(2**18)
        if not data:
            raise EOFError
        self._buffer += data

    def take(self) -> Message | None:
        """The next message, if all of it has arrived."""
        if len(self._buffer) < _HEADER:
            return None
        end = _HEADER + int.from_bytes(self._buffer[:_HEADER], "big")
        if end > MAX_MESSAGE:
            raise Garbled
        if len(self._buffer) < end:
            return None
        body = self._buffer[_HEADER:end]
        del self._buffer[:end]
        try:
            message = json.loads(body)
        except (ValueError, RecursionError) as error:
            raise Garbled from error
        if not isinstance(message, dict):
            raise Garbled
        return message
