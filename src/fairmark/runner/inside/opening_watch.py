"""Watches the instructor's opening cells for anything that would come out otherwise for another student.

It guards against accidents, in code that is trusted. The sandbox is what confines that code.
"""

from __future__ import annotations

import functools
import gc
import os
import random
import re
import resource
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from . import randomness

# Where libraries lie. This is read before any cell can add a folder of its own.
_LIBRARIES = ("<frozen", *filter(None, sys.path))
# Modules through which a cell may ask for something. What other modules ask is their own affair.
_GO_BETWEENS = {"os", "posixpath", "pathlib", "uuid", "secrets", "random", "subprocess", "timeit", "datetime"}
_SHELL = {"IPython", "fairmark"}
_CLOCKS = [
    name + unit for name in ("time", "monotonic", "perf_counter", "process_time") for unit in ("", "_ns")
]
_PERSONAL = [
    (time, [*_CLOCKS, "localtime", "gmtime", "ctime", "asctime", "strftime"], "reads the clock"),
    (os, ["getcwd", "getcwdb"], "asks for the full path of its folder"),
    (os, ["getpid", "getuid"], "asks which process it is in"),
    (os, ["urandom"], "draws random numbers without a seed"),
    (random, ["_urandom"], "draws random numbers without a seed"),
]
_NOW = re.compile(r"\.(now|utcnow|today)\s*\(|['\"](now|today)['\"]")  # these read the clock from C
_PROGRAMS = ("subprocess.Popen", "os.system", "os.posix_spawn")
_HOLDS_PATH = "keeps the full path of its folder"
_UNSEEDED = "draws random numbers without a seed"
_MOST_OBJECTS = 3_000_000
# For each module with a generator of its own: the function that seeds it, and its state.
_GENERATORS: dict[str, tuple[str, Callable[[Any], object]]] = {
    "random": ("seed", lambda module: module.getstate()),
    "numpy.random": (
        "seed",
        lambda module: [getattr(x, "tobytes", x.__repr__)() for x in module.get_state()],
    ),
    "torch": ("manual_seed", lambda module: module.get_rng_state().tolist()),
}


class OpeningWatch:
    """`root` is the scratch folder. `seeded` holds the generators that earlier cells have seeded."""

    def __init__(self, namespace: dict[str, Any], root: str, seeded: set[str]) -> None:
        self.seeded = seeded
        self._namespace, self._root, self._folder = namespace, root, os.getcwd()
        self._objection = ""
        self._looked: set[str] = set()
        self._listed: set[str] = set()
        self._imported: set[str] = set()
        self._replaced: list[tuple[Any, str, Any, Any]] = []
        self._states: dict[str, object] = {}
        self._draws = 0
        self._settings = _process_settings()
        self._getcwd = os.getcwd
        self._watching = False
        for module, names, objection in _PERSONAL:
            for name in names:
                self._notice(module, name, functools.partial(self._object_if_asked, objection))
        for name in ("stat", "lstat", "access"):
            self._notice(os, name, lambda path=None, *_, **__: self._note(self._looked, path))
        self._hook = functools.partial(self._audit)
        sys.addaudithook(self._hook)
        randomness.entropy.kind = self._counted_entropy()

    def before_cell(self, source: str) -> None:
        for name, (seed, state) in _GENERATORS.items():
            if name in sys.modules and name not in self._states:
                self._states[name] = state(sys.modules[name])
                self._notice(sys.modules[name], seed, functools.partial(self._seeding, name))
        if _NOW.search(source):
            self._object("reads the clock")
        self._watching = True

    def after_cell(self) -> dict[str, Any]:
        """Why the state cannot be shared, if it cannot, and what the cells so far looked for."""
        self._watching = False
        texts = [
            Path(module.__file__ or "").read_text(errors="replace") for module in self._own_modules(".py")
        ]
        if any(map(_NOW.search, texts)):
            self._object("imports a module that reads the clock")
        if self._draws or any(self._has_drawn(name) for name in _GENERATORS if name not in self.seeded):
            self._object(_UNSEEDED)
        if (self._getcwd(), _process_settings()) != (self._folder, self._settings):
            self._object("changes its folder, or a setting of its process")
        if not self._objection:
            self._object(self._search_memory())
        return {
            "obstacle": self._objection,
            "looked": sorted(self._looked),
            "listed": sorted(self._listed),
            "imported": sorted(self._imported),
            "module_text": "\n".join(texts),
        }

    def stop(self) -> None:
        # An audit hook cannot be removed, so it is turned into a built-in function that does nothing.
        self._hook.__setstate__(({}.get, (), {}, None))  # type: ignore[attr-defined]
        randomness.entropy.kind = int
        originals = {id(wrapper): original for _, _, original, wrapper in self._replaced}
        for owner, name, original, wrapper in self._replaced:
            if getattr(owner, name) is wrapper:
                setattr(owner, name, original)
        for module in [*sys.modules.values()]:  # `from time import time` has kept a wrapper
            names = module.__dict__ if type(module) is ModuleType else {}
            for name in [name for name, value in names.items() if id(value) in originals]:
                names[name] = originals[id(names[name])]

    def _object(self, objection: str) -> None:
        self._objection = self._objection or objection

    def _notice(self, owner: Any, name: str, notice: Callable[..., object]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if self._watching:
                notice(*args, **kwargs)
            return original(*args, **kwargs)

        self._replaced.append((owner, name, original, wrapper))
        setattr(owner, name, wrapper)

    def _object_if_asked(self, objection: str, *_: object, **__: object) -> None:
        if _asked_by_instructor(sys._getframe(2), through_shell=False):
            self._object(objection)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if not self._watching:
            return
        if event in ("open", "os.mkdir", "sqlite3.connect"):
            self._note(self._looked, args[0])
        elif event in ("os.listdir", "os.scandir"):
            if not sys._getframe(1).f_globals.get("__name__", "").startswith(("importlib", "_frozen")):
                self._note(self._listed, "." if args[0] is None else args[0])
        elif event == "import":
            self._imported.add(args[0].partition(".")[0])
        elif event == "os.fork" or (event in _PROGRAMS and _asked_by_instructor(sys._getframe(1), True)):
            self._object("starts another process")

    def _note(self, paths: set[str], path: object) -> None:
        if isinstance(path, str | bytes | os.PathLike):
            full = os.path.normpath(os.path.join(self._folder, os.fsdecode(path)))
            if f"{full}/".startswith(f"{self._root}/"):
                paths.add(os.path.relpath(full, self._folder))

    def _seeding(self, name: str, *args: object, **kwargs: object) -> None:
        no_seed = next(iter([*args, *kwargs.values()]), None) is None
        if no_seed or (name not in self.seeded and self._has_drawn(name)):
            self._object(_UNSEEDED)
        self.seeded.add(name)

    def _has_drawn(self, name: str) -> bool:
        if name not in sys.modules:
            return False
        state = _GENERATORS[name][1](sys.modules[name])
        if name in self._states:
            return state != self._states[name]
        # This very cell imported it, so we could not see whether it was seeded first.
        if name != "numpy.random":
            return True
        numpy = sys.modules[name]
        return state != _GENERATORS[name][1](
            numpy.RandomState(numpy.MT19937(randomness.entropy.named("numpy")))
        )

    def _counted_entropy(self) -> type[int]:
        """NumPy draws entropy even for `RandomState(0)`, but drops that before the call has returned."""
        watch = self

        class Entropy(int):
            def __init__(self, _: int) -> None:
                watch._draws += 1
                self._drawn_at = _place(sys._getframe(1).f_back)

            def __del__(self) -> None:
                watch._draws -= self._drawn_at == _place(sys._getframe().f_back)

            def used(self) -> None:
                watch._object(_UNSEEDED)

        return Entropy

    def _own_modules(self, suffix: str = "") -> Iterator[ModuleType]:
        return (each for each in modules_below(self._root) if (each.__file__ or "").endswith(suffix))

    def _search_memory(self) -> str:
        """Each student has another folder, so a path to this one would lead nowhere."""
        mark = os.path.basename(os.path.dirname(self._root))
        scopes = [self._namespace, *map(vars, self._own_modules())]
        own = {scope.get("__name__") for scope in scopes}
        pending = [v for scope in scopes for k, v in scope.items() if k[:2] != "__" and k not in _SHELL_NAMES]
        pending += [*sys.path, *(v for k, v in os.environ.items() if v != os.environ.get("HOME"))]
        seen = {*map(id, scopes), *(id(wrapper) for *_, wrapper in self._replaced)}
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                if mark in item:
                    return _HOLDS_PATH
            elif type(item) not in (int, float) and id(item) not in seen:
                seen.add(id(item))
                if len(seen) > _MOST_OBJECTS:
                    return "makes too many objects to be checked"
                pending += _parts(item, own)
        return ""


_SHELL_NAMES = ("_dh", "get_ipython", "exit", "quit", "open")


def _parts(item: object, own_modules: set[Any]) -> list[Any]:
    """What an object refers to, short of libraries' code and the shell."""
    if isinstance(item, FunctionType):
        return [item.__defaults__, item.__kwdefaults__, item.__closure__, item.__dict__, item.__code__]
    if isinstance(item, CodeType):
        return list(item.co_consts)
    if isinstance(item, type):
        return list(vars(item).values()) if item.__module__ in own_modules else []
    if isinstance(item, ModuleType | FrameType) or type(item).__name__ == "ZMQInteractiveShell":
        return []
    return gc.get_referents(item)


def modules_below(root: str) -> list[ModuleType]:
    """Those imported from the notebook's own folders."""
    found = []
    for module in list(sys.modules.values()):
        names = module.__dict__ if type(module) is ModuleType else {}
        with suppress(Exception):
            if spec := names.get("__spec__"):
                place = spec.origin or next(iter(spec.submodule_search_locations or [""]))
                found += [module] if place.startswith(root) else []
    return found


def _asked_by_instructor(frame: FrameType | None, through_shell: bool) -> bool:
    while frame:
        package, file = str(frame.f_globals.get("__name__")).partition(".")[0], frame.f_code.co_filename
        if package in _SHELL and not through_shell:
            return False
        if package not in _GO_BETWEENS | _SHELL:
            return not file.startswith(_LIBRARIES) and "-packages/" not in file
        frame = frame.f_back
    return False


def _place(frame: FrameType | None) -> tuple[int, int]:
    return (id(frame.f_code), frame.f_lasti) if frame else (0, 0)


def _process_settings() -> list[object]:
    """What belongs to the process and not to its memory, and so would not reach a student."""
    os.umask(umask := os.umask(0))
    limits = [resource.getrlimit(getattr(resource, name)) for name in dir(resource) if name[:7] == "RLIMIT_"]
    timers = [any(signal.getitimer(timer)) for timer in range(3)]
    return [
        umask,
        limits,
        timers,
        os.sched_getaffinity(0),
        os.getpriority(os.PRIO_PROCESS, 0),
        signal.pthread_sigmask(0, []),
    ]
