"""The warm process that students' processes are forked from, and that cleans up after them.

A child can read all that its parent loaded, so this never sees a grader, a test or a submission:
a request is nothing but descriptors. It ends, taking everything with it, when its input closes.
"""

from __future__ import annotations

import gc
import json
import os
import resource
import select
import signal
import socket
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

from ...basics.files import remove_tree
from ..policy import MIB, Policy
from ..sandbox import libc
from ..sandbox.confine import Sandbox
from .copies import fork_unnoticed
from .serve import Engine, begin, serve
from .server_memory import give_back_free_memory, use_huge_pages

# Moving to huge pages takes as long as it saves in a few dozen forks, so small batches do without.
_FORKS_BEFORE_HUGE_PAGES = 40


@dataclass
class _Child:
    pid: int
    # The resource monitor writes each new process group here, and each finished one as a negative number.
    # It closes this to have them all killed.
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
        serve(socket.socket(fileno=int(sys.argv[2])), *_prepare({**brief, "preload": []}))
    brief = json.loads(sys.stdin.readline())
    control = socket.socket(fileno=int(sys.argv[1]))
    try:
        policy, sandbox, engine = _prepare(brief)
    except _Unconfined as error:
        control.send(json.dumps({"unconfined": str(error)}).encode())
        return
    state = {
        "sandbox": sandbox.description if sandbox else "",
        "loaded": [] if brief["fresh"] or brief["kernel"] else _loaded_packages(),
    }
    # Each server that is forked from this one writes its id here, so that this one can wait for it.
    others, alive = os.pipe()
    try:
        _Server(brief, policy, sandbox, engine, os.dup(0), alive).run(control, json.dumps(state).encode())
    finally:
        os.close(alive)
        with open(others) as written:
            for pid in written.read().split():  # each is ours to collect once those before it have ended
                with suppress(ChildProcessError):
                    os.waitpid(int(pid), 0)
        remove_tree(brief["scratch"])
    os._exit(0)  # tearing down the loaded libraries would only waste time


@dataclass
class _Server:
    brief: dict[str, Any]
    policy: Policy
    sandbox: Sandbox | None
    engine: Engine
    input: int  # it closes when the batch is over
    alive: int

    def run(self, control: socket.socket, greeting: bytes) -> None:
        if sys.platform == "linux":
            with suppress(
                OSError
            ):  # gVisor refuses. Orphans are still killed by group, and init collects them
                libc.prctl(libc.PR_SET_CHILD_SUBREAPER, 1)
        gc.freeze()  # else the first collection in each child would copy every page
        with suppress(OSError):  # the grader is gone already, and the loop below will clean up
            control.send(greeting)
        children: dict[int, _Child] = {}
        forks = 0
        waiting = select.poll()
        waiting.register(self.input, select.POLLIN)
        waiting.register(control, select.POLLIN)
        try:
            while self.input not in (ready := [descriptor for descriptor, _ in waiting.poll()]):
                for descriptor in ready:
                    if descriptor != control.fileno():
                        if not children[descriptor].listen():
                            waiting.unregister(descriptor)
                            children.pop(descriptor).end()
                        continue
                    kind, (lifeline, *passed), _, _ = socket.recv_fds(control, 1, 5)
                    if (forks := forks + 1) == _FORKS_BEFORE_HUGE_PAGES:
                        use_huge_pages()
                    if (pid := fork_unnoticed()) == 0:
                        control.close()
                        os.close(lifeline)
                        for other in children.values():
                            other.lifeline.close()
                        self._become_child(passed, cold=kind == b"c")
                    children[lifeline] = _Child(pid, socket.socket(fileno=lifeline))
                    waiting.register(lifeline, select.POLLIN)
                    for each in passed:
                        os.close(each)
        finally:
            for child in children.values():
                child.end()

    def _become_child(self, passed: list[int], cold: bool) -> NoReturn:
        channel, stdout, stderr, *control = passed
        try:
            os.setsid()
            _redirect(stdout, stderr)
            if control:
                self._run_opening(socket.socket(fileno=channel), socket.socket(fileno=control[0]))
            os.close(self.input)
            os.close(self.alive)
            if cold or self.brief["fresh"]:
                os.set_inheritable(channel, True)
                command = [sys.executable, self.brief["boot"], "--child", str(channel)]
                os.execve(sys.executable, command, {**os.environ, "FAIRMARK_BRIEF": json.dumps(self.brief)})
            serve(socket.socket(fileno=channel), self.policy, self.sandbox, self.engine)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def _run_opening(self, channel: socket.socket, control: socket.socket) -> NoReturn:
        """Leaves a new server, whose children start where the opening cells ended."""
        from .opening import in_shared_memory

        def confined() -> None:
            os.setsid()
            begin(channel, self.policy, self.sandbox, self.engine)
            self.engine.run_opening()  # type: ignore[attr-defined]

        before = _data_megabytes()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if not in_shared_memory(confined):
            os._exit(1)
        give_back_free_memory()
        if fork_unnoticed() == 0:
            os.setsid()  # this process is about to be killed with its group, as any student's is
            os.write(self.alive, b"%d " % os.getpid())
            channel.close()
            _redirect(os.open(os.devnull, os.O_WRONLY), os.open(os.devnull, os.O_WRONLY))
            # What the cells hold counts against each student's memory, as it would if run afresh.
            left = self.policy.memory_mb - max(_data_megabytes() - before, 0)
            replace(self, policy=replace(self.policy, memory_mb=max(left, 1))).run(control, b"+")
        os._exit(0)


class _Unconfined(Exception):
    pass


def _prepare(brief: dict[str, Any]) -> tuple[Policy, Sandbox | None, Engine]:
    policy = Policy(**brief["policy"])
    gc.disable()  # nearly all that is loaded here stays, so looking for garbage in it is wasted
    engine: Engine
    if brief["kernel"]:
        from .kernel import KernelEngine

        engine = KernelEngine(brief["kernel"])
    else:
        from .shell import ShellEngine

        engine = ShellEngine(brief["preload"])
    try:
        sandbox = Sandbox(policy) if policy.sandbox else None
    except OSError as error:
        raise _Unconfined(error) from error
    engine.prepare(shared_memory=not sandbox or sandbox.private_devices)
    gc.freeze()
    gc.enable()
    return policy, sandbox, engine


def _loaded_packages() -> list[str]:
    """Those that a file beside the notebook would take the place of, if they were not loaded yet."""
    modules = {
        name: getattr(module, "__dict__", {}) for name, module in sys.modules.items() if "." not in name
    }
    return [name for name, names in modules.items() if "-packages/" in str(names.get("__file__"))]


def _redirect(stdout: int, stderr: int) -> None:
    for target, source in enumerate([os.open(os.devnull, os.O_RDONLY), stdout, stderr]):
        os.dup2(source, target)
        os.close(source)


def _data_megabytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize() // MIB
