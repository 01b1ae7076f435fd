"""A worker's side of a conversation with the judge of one cell, and its memory of earlier ones.

What the judge says next depends only on what it has been told so far. Most of a class give the same
replies as someone before them, so most conversations need no judge: it is woken, and brought up to
date, only when a reply is new.
"""

from __future__ import annotations

import hashlib
import json
import os
import signal
import socket
from contextlib import suppress
from multiprocessing.connection import Connection

from fairmark.checks.proxy import Message

_MEMORY_BYTES = 64 * 2**20
_LONGEST_REMEMBERED = 8 * 2**20  # a conversation's, in bytes


class JudgeFailed(Exception):
    """The judge died or hung, so nothing is known of the answer."""


class NotRepeatable(JudgeFailed):
    """Told the same, the judge said something else."""


class Memory:
    """From a digest of all that a judge was told, to what it said. Threads may share it."""

    def __init__(self) -> None:
        self.said: dict[bytes, bytes] = {}
        self._room = _MEMORY_BYTES

    def keep(self, told: bytes, said: bytes) -> None:
        if self._room > len(said):
            self._room -= len(said) + 200
            self.said[told] = said


class Conversation:
    def __init__(self, control: socket.socket, name: str, patience: float, memory: Memory | None) -> None:
        self._control, self._patience, self._memory = control, patience, memory
        self._told = hashlib.sha256(name.encode())
        self._length = 0
        self._remembered: list[tuple[bytes, bytes]] = []  # the exchanges that the judge has not had yet
        self._connection: Connection | None = None
        self._pid = 0

    def exchange(self, message: Message) -> Message:
        data = json.dumps(message).encode()
        self._length += len(data)
        memory = self._memory if self._length <= _LONGEST_REMEMBERED else None
        if memory:
            self._told.update(data + b"\n")
        if memory and not self._connection and (said := memory.said.get(self._told.digest())):
            self._remembered.append((data, said))
            return json.loads(said)
        if not self._connection:
            self._wake()
        said = self._ask(data)
        self._length += len(said)
        answer = json.loads(said)
        if "fault" in answer:
            raise JudgeFailed(f"{answer['fault']}\n{answer['traceback']}")
        if memory:
            memory.keep(self._told.digest(), said)
        return answer

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def _wake(self) -> None:
        ours, theirs = socket.socketpair()
        self._connection = Connection(ours.detach())
        with theirs, suppress(OSError):  # if the judge is gone, reading says so
            socket.send_fds(self._control, [b"+"], [theirs.fileno()])
        self._pid = json.loads(self._ask(None))["pid"]
        for data, said in self._remembered:
            if self._ask(data) != said:
                raise NotRepeatable("the test did something else the second time")

    def _ask(self, data: bytes | None) -> bytes:
        assert self._connection
        try:
            if data is not None:
                self._connection.send_bytes(data)
            if self._connection.poll(self._patience):
                return self._connection.recv_bytes()
        except (EOFError, OSError):
            raise JudgeFailed("its process died, or ran out of time or memory") from None
        if self._pid:  # it is alive, as its end of the socket is open
            with suppress(OSError):
                os.kill(self._pid, signal.SIGKILL)
        raise JudgeFailed(f"it said nothing for {self._patience:g} seconds")
