"""What IPython's `display` shows counts as printed, unless it is a picture or a widget."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..values.kind import NOT_DATA, kind_of
from .running_shell import running_shell


@contextmanager
def displays_as_text(
    keep: Callable[[str], object], *, shows_text: bool, shows_pictures: bool
) -> Iterator[None]:
    """Give `keep` what `print` would write of each thing that is displayed, unless it is a picture."""
    shell = running_shell()
    if shell is None:  # there, `display` prints
        yield
        return
    formatter = shell.display_formatter
    earlier = formatter.format

    def format_and_keep(thing: Any, *args: Any, **kwargs: Any) -> Any:
        # The value on a cell's last line comes this way too. It is not printed.
        text = _text_of(thing) if sys._getframe(1).f_code.co_name == "display" else None
        if text is not None:
            keep(f"{text}\n")
        is_shown = shows_pictures if text is None else shows_text
        if not is_shown:
            return {}, {}
        formats, metadata = earlier(thing, *args, **kwargs)
        if not shows_text:  # a terminal would print this in the picture's place
            formats.pop("text/plain", None)
        return formats, metadata

    formatter.format = format_and_keep
    try:
        yield
    finally:
        formatter.format = earlier


def _text_of(thing: Any) -> str | None:
    if isinstance(thing, sys.modules["IPython.core.display"].TextDisplayObject):  # Markdown, HTML, LaTeX
        return str(thing.data)
    has_text = kind_of(thing) is not NOT_DATA or type(thing).__module__.split(".")[0] in ("__main__", "sympy")
    return str(thing) if has_text else None
