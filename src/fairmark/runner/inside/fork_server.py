"""The warm process that students' processes are forked from, and that cleans up after them.

A child can read all that its parent loaded, so this never sees a grader, a test or a submission:
a request is nothing but descriptors. It ends, taking everything with it, when its input closes.
"""

from __future__ import annotations

import gc
import json
import os
import select
import signal
import socket
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn

from ...basics.files import remove_tree
from ..policy import Policy
from ..sandbox import libc
from ..sandbox.confine import Sandbox
from .serve import Engine, serve


@dataclass
class _Child:
    pid: int
    # The resource monitor writes each new process group here, and closes it to have them all killed.
    lifeline: socket.socket
    heard: bytes = b""
    groups: set[int] = field(default_factory=set)

    def listen(self) -> bool:
        with suppress(ConnectionError):
            if data := self.lifeline.recv(4096):
                *words, self.heard = (self.heard + data).split(b" ")
                for group in map(int, words):
                    self.groups.add(group) if group > 0 else self._forget(-group)
                return True
        return False

    def _forget(self, group: int) -> None:
        self.groups.discard(group)
        with suppress(ChildProcessError):  # we adopt orphans, so we must collect those that have ended
            while os.waitpid(-group, os.WNOHANG)[0]:
                pass

    def end(self) -> None:
        # Kill each group twice: during the first pass, a process can move into a group already killed.
        for target in (self.pid, *[-group for group in (self.pid, *self.groups)] * 2):
            with suppress(OSError):
                os.kill(target, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        for group in (self.pid, *self.groups):
            with suppress(ChildProcessError):
                while True:
                    os.waitpid(-group, 0)
        with suppress(OSError):
            self.lifeline.sendall(str(status).encode())
        self.lifeline.close()


def main() -> None:
    if sys.argv[1] == "--child":
        brief = json.loads(os.environ.pop("FAIRMARK_BRIEF"))
        serve(socket.socket(fileno=int(sys.argv[2])), *_prepare(brief))
    brief = json.loads(sys.stdin.readline())
    control = socket.socket(fileno=int(sys.argv[1]))
    try:
        policy, sandbox, engine = _prepare(brief)
        state = {
            "private_devices": bool(sandbox and sandbox.private_devices),
            "sandbox": getattr(sandbox, "description", ""),
        }
    except _Unconfined as error:
        control.send(json.dumps({"unconfined": str(error)}).encode())
        return
    with suppress(OSError):  # the grader is gone already, and the loop below will clean up
        control.send(json.dumps(state).encode())
    if sys.platform == "linux":
        libc.prctl(libc.PR_SET_CHILD_SUBREAPER, 1)
    gc.freeze()  # else the first collection in each child would copy every page

    children: dict[int, _Child] = {}
    waiting = select.poll()
    waiting.register(0, select.POLLIN)
    waiting.register(control, select.POLLIN)
    try:
        while 0 not in (ready := [descriptor for descriptor, _ in waiting.poll()]):
            for descriptor in ready:
                if descriptor != control.fileno():
                    if not children[descriptor].listen():
                        waiting.unregister(descriptor)
                        children.pop(descriptor).end()
                    continue
                lifeline, channel, *streams = socket.recv_fds(control, 1, 4)[1]
                if (pid := os.fork()) == 0:
                    control.close()
                    os.close(lifeline)
                    for other in children.values():
                        other.lifeline.close()
                    _become_student(channel, streams, brief, policy, sandbox, engine)
                children[lifeline] = _Child(pid, socket.socket(fileno=lifeline))
                waiting.register(lifeline, select.POLLIN)
                for passed in (channel, *streams):
                    os.close(passed)
    finally:
        for child in children.values():
            child.end()
        remove_tree(brief["scratch"])
    os._exit(0)  # tearing down the loaded libraries would only waste time


class _Unconfined(Exception):
    pass


def _prepare(brief: dict[str, Any]) -> tuple[Policy, Sandbox | None, Engine]:
    policy = Policy(**brief["policy"])
    engine: Engine
    if brief["kernel"]:
        from .kernel import KernelEngine

        engine = KernelEngine(brief["kernel"])
    else:
        from .shell import ShellEngine

        engine = ShellEngine(brief["preload"])
    try:
        return policy, Sandbox(policy) if policy.sandbox else None, engine
    except OSError as error:
        raise _Unconfined(error) from error


def _become_student(channel: int, streams: list[int], brief: dict[str, Any], *prepared: Any) -> NoReturn:
    try:
        os.setsid()
        for target, source in enumerate([os.open(os.devnull, os.O_RDONLY), *streams]):
            os.dup2(source, target)
            os.close(source)
        if brief["fresh"]:
            os.set_inheritable(channel, True)
            environment = {**os.environ, "FAIRMARK_BRIEF": json.dumps(brief)}
            os.execve(sys.executable, [sys.executable, brief["boot"], "--child", str(channel)], environment)
        serve(socket.socket(fileno=channel), *prepared)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
