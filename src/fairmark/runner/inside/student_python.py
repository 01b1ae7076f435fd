"""How Python differs for a student's code in grading, in our own shell and in a real kernel alike."""

from __future__ import annotations

import builtins
import getpass
import logging
import os
import subprocess
import sys
import tempfile
import warnings
from contextlib import suppress
from typing import Any

from fairmark.checks.observe.recording import Capture
from fairmark.checks.observe.unattended import refuse_input

from ..channel import Message
from ..sandbox.semaphores import use_unnamed_semaphores
from .serve import GraderConnection, answer_judge


def adapt(shell: Any, shared_memory: bool) -> None:
    stdout = sys.stdout
    habits: list[Any] = []

    def show_warning(message: Any, category: Any, filename: str, lineno: int, *_: Any, **__: Any) -> None:
        # Not to stderr, which fails a test cell, and not to a stream that a test may be capturing.
        with suppress(OSError, ValueError):
            _remark(stdout, f"{os.path.basename(filename)}:{lineno}: {category.__name__}: {message}\n")

    def run_command(command: str) -> None:
        """`!cmd`. Jupyter runs it on a terminal, which may be lacking, so both streams arrive as stdout."""
        command = shell.var_expand(command, depth=1)
        sys.stdout.flush()
        program = "/bin/bash" if os.path.exists("/bin/bash") else None
        if _is_captured(sys.stdout):  # by %%capture, or by a test
            with tempfile.TemporaryFile("w+", errors="replace") as file:
                status = subprocess.call(command, shell=True, executable=program, stdout=file, stderr=file)
                file.seek(0)
                sys.stdout.write(file.read().replace("\n", "\r\n"))
        else:
            status = subprocess.call(command, shell=True, executable=program, stderr=1)
        shell.user_ns["_exit_code"] = status

    def notice_colab(lines: list[str]) -> list[str]:
        """Most notebooks need none of this, so it is loaded by the first cell that does."""
        if not habits and any("/content" in line or "colab" in line for line in lines):
            from .colab_habits import ColabHabits

            habits.append(ColabHabits(shell))
            shell.ast_transformers += habits
        return lines

    shell.input_transformers_post.append(notice_colab)
    _keep_logging_off_stderr(stdout)
    _fork_by_default()
    if not (shared_memory and hasattr(shell, "kernel")):
        shell.system = run_command
    warnings.showwarning = show_warning
    builtins.input = getpass.getpass = refuse_input
    if not shared_memory:
        use_unnamed_semaphores()
        os.environ["JOBLIB_MULTIPROCESSING"] = "0"
        if helpers := sys.modules.get("joblib.parallel"):
            helpers.mp = None  # type: ignore[attr-defined]


def _remark(stdout: Any, text: str) -> None:
    """Write a warning or a log record, unless a check would take it for something that the answer printed."""
    if not isinstance(getattr(stdout.write, "__self__", None), Capture):
        stdout.write(text)


def _is_captured(stream: Any) -> bool:
    try:
        return stream.fileno() != 1
    except (OSError, ValueError, AttributeError):
        return True


def _keep_logging_off_stderr(stdout: Any) -> None:
    """A log record is no more a failure than a warning is, but anything on stderr fails a test cell."""
    emit = logging.StreamHandler.emit
    stderr = sys.stderr

    def emit_elsewhere(handler: Any, record: logging.LogRecord) -> None:
        if handler.stream in (stderr, sys.__stderr__):
            with suppress(Exception):
                _remark(stdout, handler.format(record) + handler.terminator)
        else:
            emit(handler, record)

    logging.StreamHandler.emit = emit_elsewhere  # type: ignore[method-assign, assignment]


def _fork_by_default() -> None:
    """Python 3.14 starts a pool's processes afresh, and there they cannot find a notebook's functions."""
    if sys.platform == "linux" and sys.version_info >= (3, 14):
        import multiprocessing.context

        # Not set_start_method, after which the notebook's own call to that would be refused.
        default: Any = multiprocessing.context._default_context  # type: ignore[attr-defined]
        default._default_context = multiprocessing.get_context("fork")


def answer_in(shell: Any, grader: GraderConnection, opening: Message) -> None:
    def rerun() -> None:
        for source in opening["judge"]:
            with suppress(Exception):
                exec(shell.transform_cell(source), shell.user_ns)

    answer_judge(grader, opening, shell.user_ns, rerun)
