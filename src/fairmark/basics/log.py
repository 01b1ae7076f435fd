"""Where the log goes. Modules log through `logging.getLogger(__name__)`, and only a command calls this."""

from __future__ import annotations

import logging
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

_FORMAT = logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s")
_ROOT = logging.getLogger("fairmark")
_ROOT.addHandler(logging.NullHandler())


@contextmanager
def logging_to_terminal(verbose: bool) -> Iterator[None]:
    """With `verbose`, show each step that fairmark and nbgrader take, and each failure that was survived."""
    handler = logging.StreamHandler(sys.stderr) if verbose else logging.NullHandler()
    handler.setFormatter(_FORMAT)
    level = _ROOT.level
    _ROOT.setLevel(logging.DEBUG if verbose else level)
    _ROOT.addHandler(handler)
    try:
        yield
    finally:
        _ROOT.removeHandler(handler)
        _ROOT.setLevel(level)


def save_traceback(text: str) -> str:
    """Keep a traceback in a file of its own, and return a sentence that names it.

    The file is private to this user, as a traceback can quote a solution.
    """
    _ROOT.error("%s", text)
    try:
        with tempfile.NamedTemporaryFile(
            "w", prefix="fairmark-", suffix=".log", errors="replace", delete=False
        ) as file:
            file.write(text)
    except OSError:
        return "Run again as `fairmark --verbose ...` to see the traceback."
    return f"The traceback is in {file.name}."
