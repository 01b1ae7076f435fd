"""Cells in an IPython shell within this very process, which is what makes a fork enough."""

from __future__ import annotations

import asyncio
import base64
import importlib
import io
import json
import os
import re
import selectors
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ipykernel.zmqshell import KernelMagics
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from fairmark.checks.observe.where import describe_error
from fairmark.checks.replay import history
from fairmark.checks.values.kind import all_kinds

from ..channel import Message
from . import randomness
from .connection import GraderConnection
from .copies import Copier
from .in_shell import InShell
from .opening import SharedState, run_opening
from .serve import serve_requests

# Pays once for the fonts, caches and late imports that every student would pay for.
_WARM_PLOT = """
def _warm():
    import matplotlib.pyplot as plt
    _, axes = plt.subplots()
    axes.plot([0, 1], label="a"), axes.scatter([0], [1]), axes.imshow([[0]]), axes.legend()
    axes.set(title="$x^2$", xlabel="x")
    plt.show()
_warm()
del _warm
"""
_WARM_TABLE = """
def _warm():
    import pandas as pd
    from fairmark.checks import wire
    table = pd.DataFrame({"a": [1, 2], "b": [0.5, None], "c": ["x", "y"]}).dropna()
    table.groupby("c")["b"].mean(), table.pivot_table("b", "a", "c"), table._repr_html_(), repr(table)
    wire.decode(wire.encode([table, table["c"].str.lower()]))
_warm()
del _warm
"""
# The first optimiser that is made imports PyTorch's compiler, which takes seconds.
_WARM_TRAINING = """
def _warm():
    import torch
    weight = torch.zeros(1, requires_grad=True)
    weight.sum().backward()
    torch.optim.SGD([weight], lr=1).step()
_warm()
del _warm
"""
_WARM_UPS = {
    "torch": _WARM_TRAINING,
    "pandas": _WARM_TABLE,
    "matplotlib.pyplot": _WARM_PLOT,
    # Its first check of an array searches every installed package for plugins.
    "sklearn.utils": "__import__('sklearn').utils.check_array([[0.0]]);",
}
_ESCAPE = re.compile(r"[%?]|!(?!=)|^[ \t\f]*[,;/!]", re.MULTILINE)


def _will_be_used(module: str, preload: list[str]) -> bool:
    """scikit-learn imports pandas for its own sake, so being loaded says too little of that one."""
    named = any(re.split("[.:]", name)[0] in ("pandas", "seaborn") for name in preload)
    return module in sys.modules and (named or module != "pandas")


def _plain(value: Any) -> Any:
    def convert(item: Any) -> str:
        return base64.b64encode(item).decode() if isinstance(item, bytes) else str(item)

    return json.loads(json.dumps(value, default=convert, skipkeys=True))


class _Results(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        shell: Any = self.shell
        shell.publish(_plain({"output_type": "execute_result", "data": format_dict, "metadata": md_dict}))

    def finish_displayhook(self) -> None:
        self._is_active = False


class _Displays(DisplayPublisher):
    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        kind = "update_display_data" if options.get("update") else "display_data"
        output = {"output_type": kind, "data": data, "metadata": metadata, **(options.get("transient") or {})}
        shell: Any = self.shell
        shell.publish(_plain(output))

    def clear_output(self, wait: bool = False) -> None:
        shell: Any = self.shell
        shell.publish({"output_type": "clear_output", "wait": bool(wait)})


class ZMQInteractiveShell(InteractiveShell):
    """Libraries choose notebook output by this name, or by finding ipykernel.zmqshell imported."""

    publish: Callable[[Message], None] = staticmethod(lambda _: None)

    @property
    def kernel(self) -> None:
        """pandas cuts printed tables to 80 columns unless it finds this. Other libraries would use it."""
        if not sys._getframe(1).f_globals.get("__name__", "").startswith("pandas."):
            raise AttributeError("this shell has no kernel")

    def _showtraceback(self, etype: Any, evalue: Any, stb: list[str]) -> None:
        error = describe_error(evalue)
        self.publish(
            {"output_type": "error", "ename": error["raised"], "evalue": error["text"], "traceback": stb}
        )

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def init_virtualenv(self) -> None:
        pass

    def ask_exit(self) -> None:
        os._exit(0)


class _Pipe(io.FileIO):
    """Opened in the fork server, where the descriptor is a log file. In a student's process it is a pipe."""

    @classmethod
    def text(cls, descriptor: int) -> io.TextIOWrapper:
        buffer = io.BufferedWriter(cls(descriptor, "w", closefd=False))
        return io.TextIOWrapper(buffer, "utf-8", errors="replace", line_buffering=True)

    def seekable(self) -> bool:
        return False


def _keep_loop_running(shell: Any) -> Any:
    """In a kernel, every cell sees one running event loop. Ours turns only while a cell awaits."""
    # Unlike the default selector, this one keeps nothing in Linux that forks would share.
    loop: Any = asyncio.SelectorEventLoop(selectors.PollSelector())

    def seem_running(running: bool) -> None:
        asyncio._set_running_loop(loop if running else None)
        loop._thread_id = threading.get_ident() if running else None  # what `is_running` goes by

    def run(coroutine: Any) -> Any:
        seem_running(False)
        try:
            return loop.run_until_complete(coroutine)
        finally:
            seem_running(True)

    asyncio.set_event_loop(loop)
    seem_running(True)
    shell.loop_runner = run
    return loop


def _skip_needless_tokenizing(manager: Any) -> None:
    """Looking for magics takes longer than running most cells. Each has one of a few characters in it."""
    transform = manager.do_token_transforms
    manager.do_token_transforms = lambda lines: transform(lines) if _ESCAPE.search("".join(lines)) else lines


class ShellEngine(InShell):
    def __init__(self, preload: list[str]) -> None:
        self._shared = SharedState()
        config = Config()
        config.HistoryManager.enabled = False
        config.IPKernelApp.name = "fairmark"  # a third way in which libraries tell a notebook
        self._shell: Any = ZMQInteractiveShell.instance(
            config=config, displayhook_class=_Results, display_pub_class=_Displays, xmode="Plain"
        )
        _skip_needless_tokenizing(self._shell.input_transformer_manager)
        self._shell.set_hook("show_in_pager", lambda *_, **__: None, 99)
        self._shell.register_magics(KernelMagics)
        self._shell.run_line_magic("load_ext", "storemagic")
        self._store = self._shell.db
        self._shell.builtin_trap.__enter__()  # libraries that are loaded ahead look for `get_ipython` too
        randomness.seed_all("")  # for generators that libraries make as they load
        with warnings.catch_warnings(record=True):
            filters = self._import(preload)
            warm_ups = [source for module, source in _WARM_UPS.items() if _will_be_used(module, preload)]
            for source in (*warm_ups, "[0.5]", "1 / 0"):
                self._shell.run_cell(source)
        warnings.filters[:] = filters  # type: ignore[index]
        all_kinds()  # loads them, so that no student pays for it
        sys.stdout.flush()
        sys.stderr.flush()

    @staticmethod
    def _import(modules: list[str]) -> list[Any]:
        for name in modules:
            with suppress(Exception, SystemExit):  # the notebook's own import will report it
                package, _, attribute = name.partition(":")
                module = importlib.import_module(package)
                if attribute and not hasattr(module, attribute):
                    importlib.import_module(f"{package}.{attribute}")
        if _will_be_used("pandas", modules) and "matplotlib.pyplot" in sys.modules:
            with suppress(Exception):  # what `DataFrame.plot` would load for each student
                importlib.import_module("pandas.plotting._matplotlib")
        return list(warnings.filters)

    def prepare(self, shared_memory: bool) -> None:
        self._loop = _keep_loop_running(self._shell)
        # Where a kernel puts the working folder: after the standard library, before installed packages.
        sys.path.insert(next((i for i, p in enumerate(sys.path) if p.endswith("-packages")), 0), "")
        sys.argv = ["ipykernel_launcher"]
        sys.stdout, sys.stderr = _Pipe.text(1), _Pipe.text(2)
        super().prepare(shared_memory)

    def start(self, grader: GraderConnection, start: Message) -> None:
        shell, shared = self._shell, self._shared
        self._talk_to(grader)
        shell.starting_dir = os.getcwd()
        shell.user_ns["_dh"][:] = [Path.cwd()]
        # %cd and %store write here, and the fork server's own is out of reach.
        self._store.root = Path.home() / "db"
        asyncio._set_running_loop(self._loop)  # Python forgets it in a new process
        self._loop._close_self_pipe()  # or all students would be woken through the same one
        self._loop._make_self_pipe()
        for edit in start["edits"]:
            self._replace_cell(edit)
        shared.move(start["scratch"], start["folder"])
        randomness.seed_all(start["seed"], keep=shared.seeded)
        self._copier = Copier()

    def run_opening(self) -> None:
        run_opening(self._grader, self.run, self._shell.user_ns, self._copier, self._shared)

    def _replace_cell(self, edit: Message) -> None:
        """Put the student's constants in place of the instructor's, as if their cell had been run."""
        names, inputs, number = self._shell.user_ns, self._shell.history_manager, edit["cell"] + 1
        for name in edit["forget"]:
            del names[name]
        exec(edit["source"], names)
        inputs.input_hist_raw[number] = inputs.input_hist_parsed[number] = edit["source"].rstrip("\n")
        names[f"_i{number}"] = inputs.input_hist_raw[number]
        history.cells[edit["cell"]].source = edit["source"]

    def fork(self, request: Message) -> None:
        def serve_copy(grader: GraderConnection) -> None:
            self._talk_to(grader)
            serve_requests(grader, self)

        self._copier.fork(self._grader, request, serve_copy)

    def _talk_to(self, grader: GraderConnection) -> None:
        self._grader = grader
        self._shell.publish = grader.publish
