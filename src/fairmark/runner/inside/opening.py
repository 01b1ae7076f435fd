"""Running the instructor's opening cells once, for students' processes to be forked from.

The cells must be confined, yet each student needs a sandbox of their own, and a confined process can
never make one. So the cells run in a child that shares its parent's memory, and confines itself just as
a student's process does. When it ends, the parent has what they computed, without having run them.
"""

from __future__ import annotations

import _imp
import ctypes
import fcntl
import gc
import os
import signal
import stat
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ..channel import Message
from .connection import GraderConnection
from .copies import Copier, open_descriptors
from .opening_watch import OpeningWatch, modules_below
from .shared_mappings import Span, unshare

_SHARE_MEMORY, _SHARE_DESCRIPTORS, _SHARE_HANDLERS, _WAIT_FOR_CHILD = 0x100, 0x400, 0x800, 0x4000
_STACK_IN_USE = 2**19  # more than the parent can be using


def in_shared_memory(function: Callable[[], object]) -> bool:
    """Call a function in a child process whose memory is this one's. True if it returned."""
    returned = []

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)
    def child(_: object) -> int:
        try:
            function()
            returned.append(True)
        except BaseException:
            traceback.print_exc()
        return 0

    # The child continues on our own stack, further down, since Python checks where its stack lies.
    stack = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[25]) - _STACK_IN_USE
    flags = _SHARE_MEMORY | _SHARE_DESCRIPTORS | _SHARE_HANDLERS | _WAIT_FOR_CHILD | signal.SIGCHLD
    # PyDLL keeps the interpreter's lock, so that to Python the child is simply this thread.
    pid = ctypes.PyDLL(None).clone(child, ctypes.c_void_p(stack), flags, None)
    if pid > 0:
        os.kill(pid, signal.SIGKILL)  # a library may have left an idle thread in it
        os.waitpid(pid, 0)
    return bool(returned)


@dataclass
class SharedState:
    """What the opening cells left that must be adjusted for each student."""

    root: str = ""  # the scratch folder in which they ran
    folder: str = ""
    seeded: set[str] = field(default_factory=set)  # the generators that they seeded
    modules: list[ModuleType] = field(default_factory=list)  # imported from that folder
    code: list[CodeType] = field(default_factory=list)  # of those modules
    files: dict[int, os.stat_result] = field(default_factory=dict)  # by descriptor: fonts and the like
    spans: list[Span] = field(default_factory=list)  # of shared memory

    def move(self, root: str, folder: str) -> None:
        """Make it seem that they ran in this other folder."""

        def moved(path: Any) -> Any:
            if isinstance(path, str) and path.startswith(self.root):
                old, new = (self.folder, folder) if path.startswith(self.folder) else (self.root, root)
                return new + path.removeprefix(old)
            return path

        for module in self.modules:
            spec: Any = module.__spec__
            owners = [(module, "__file__"), (module, "__cached__"), (spec, "origin"), (spec.loader, "path")]
            for owner, name in [*owners, (spec, "_cached")]:
                if name in vars(owner or spec):
                    setattr(owner, name, moved(getattr(owner, name)))
            if isinstance(places := spec.submodule_search_locations, list):
                places[:] = map(moved, places)
            elif places:  # a folder with no __init__.py
                places._path[:] = map(moved, places._path)
        for code in self.code:
            _imp._fix_co_filename(code, moved(code.co_filename))  # type: ignore[attr-defined]
        for entry, finder in list(sys.path_importer_cache.items()) if self.root else []:
            if getattr(finder, "path", entry).startswith(self.root):
                del sys.path_importer_cache[entry]
        # A library may close its files at a fork, and their descriptors then go to something else.
        now = open_descriptors() if self.files else {}
        self.files = {n: old for n, old in self.files.items() if n in now and os.path.samestat(old, now[n])}
        for descriptor in self.files:  # or all students would share one place in the file
            with suppress(OSError):
                own = os.open(f"/proc/self/fd/{descriptor}", os.O_RDONLY)
                os.lseek(own, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
                os.dup2(own, descriptor, inheritable=False)
                os.close(own)
        unshare(self.spans)
        self.root, self.folder = root, folder


def run_opening(
    grader: GraderConnection,
    run: Callable[[Any], Message],
    namespace: dict[str, Any],
    copier: Copier,
    state: SharedState,
) -> None:
    """Run cells, and report on each, until the grader asks for the state to be shared."""
    known = set(open_descriptors()) - set(state.files)
    watch = OpeningWatch(namespace, state.root, state.seeded)
    grader.reply({"done": 0})
    while "share" not in (request := grader.channel.receive()):
        if "report" in request:
            reply = watch.after_cell()
            descriptors = open_descriptors()
            state.files = {number: info for number, info in descriptors.items() if number not in known}
            reply["obstacle"] = reply["obstacle"] or copier.obstacle(descriptors) or _holds_file(state)
        else:
            watch.before_cell(request["source"])
            reply = {"error": run(request)}
        grader.reply({**reply, "done": request["id"]})
    watch.stop()
    state.spans = copier.spans
    state.modules = modules_below(state.root)
    functions = [each for each in gc.get_objects() if type(each) is FunctionType] if state.modules else []
    state.code += [each.__code__ for each in functions if each.__code__.co_filename.startswith(state.root)]
    grader.reply({"done": request["id"]})


def _holds_file(state: SharedState) -> str:
    for number in state.files:
        reading = fcntl.fcntl(number, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
        path = os.readlink(f"/proc/self/fd/{number}")
        own = path.startswith(state.root) or os.path.lexists(f"{state.root}/.{path[1:]}")
        if own or not reading or not stat.S_ISREG(os.fstat(number).st_mode):
            return f"leaves {os.path.basename(path)} open"
    return ""
