"""How Python differs for a student's code in grading, in our own shell and in a real kernel alike."""

from __future__ import annotations

import builtins
import getpass
import os
import socket
import subprocess
import sys
import warnings
from contextlib import suppress
from typing import Any

from ...checks.answers import refuse_input
from ..channel import Message
from ..sandbox.semaphores import use_unnamed_semaphores
from .serve import GraderConnection, answer_judge


def adapt(shell: Any, shared_memory: bool) -> None:
    stdout = sys.stdout

    def show_warning(message: Any, category: Any, filename: str, lineno: int, *_: Any, **__: Any) -> None:
        # Not to stderr, which fails a test cell, and not to a stream that a test may be capturing.
        with suppress(OSError, ValueError):
            stdout.write(f"{os.path.basename(filename)}:{lineno}: {category.__name__}: {message}\n")

    def run_command(command: str) -> None:
        """`!cmd`. Jupyter runs it on a terminal, which may be lacking, so both streams arrive as stdout."""
        command = shell.var_expand(command, depth=1)
        sys.stdout.flush()
        program = "/bin/bash" if os.path.exists("/bin/bash") else None
        shell.user_ns["_exit_code"] = subprocess.call(command, shell=True, executable=program, stderr=1)

    if not (shared_memory and hasattr(shell, "kernel")):
        shell.system = run_command
    warnings.showwarning = show_warning
    builtins.input = getpass.getpass = refuse_input
    if not shared_memory:
        use_unnamed_semaphores()
        os.environ["JOBLIB_MULTIPROCESSING"] = "0"
        if helpers := sys.modules.get("joblib.parallel"):
            helpers.mp = None  # type: ignore[attr-defined]


def answer_in(shell: Any, grader: GraderConnection, opening: Message) -> None:
    def rerun() -> None:
        for source in opening["judge"]:
            with suppress(Exception):
                exec(shell.transform_cell(source), shell.user_ns)

    answer_judge(grader, opening, shell.user_ns, rerun)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")  # or a plot of scored inputs would appear under the next cell


def answer_in_kernel(shell: Any, descriptor: int, opening: Message) -> None:
    with socket.socket(fileno=os.dup(descriptor)) as connection:
        answer_in(shell, GraderConnection(connection), opening)
