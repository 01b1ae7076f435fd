"""Keeps what a cell or a call prints and draws, in the student's process."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any

from ..values.handlers.plots import Plot
from ..values.handlers.printed import Printed
from .displays import displays_as_text
from .figures import Drawing

MOST_PRINTED = 1_000_000


class Capture(io.TextIOBase):
    """A stream that keeps up to `limit` characters, and passes everything on to `stream` if there is one."""

    def __init__(self, limit: int = MOST_PRINTED, stream: Any = None) -> None:
        self.stream = stream
        self._limit = limit
        self._room = limit  # how many more characters will be kept
        self._lost = 0  # how many were not, since the last `take`
        self._parts: list[str] = []

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if not _is_timing_report(sys._getframe(1)):
            self.keep(text)
        return len(text) if self.stream is None else self.stream.write(text)

    def keep(self, text: str) -> None:
        if kept := text[: self._room]:
            self._parts.append(kept)
            self._room -= len(kept)
        self._lost += len(text) - len(kept)

    def flush(self) -> None:
        if self.stream is not None and not getattr(self.stream, "closed", False):
            self.stream.flush()

    def fileno(self) -> int:
        return super().fileno() if self.stream is None else self.stream.fileno()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return "utf-8"

    def take(self, renew: bool = False) -> str:
        """What was written since the last time. With `renew`, there is room for as much again."""
        if renew:
            self._room = self._limit
        text = "".join(self._parts)
        if self._lost:
            text += f"\n[and {self._lost:,} more characters]\n"
        self._parts = []
        self._lost = 0
        return text


def _is_timing_report(writer: FrameType) -> bool:
    """What `%%time` and its like report is not the answer's. IPython may pass each write on itself."""
    if writer.f_globals.get("__name__") == "IPython.core.interactiveshell" and writer.f_back:
        writer = writer.f_back
    return writer.f_globals.get("__name__") == "IPython.core.magics.execution"


_cells: dict[str, dict[str, Printed | Plot]] = {}
_open = ExitStack()


def start_cell(name: str) -> None:
    """Keep what is printed and drawn from now until `end_cell`. The cell's output appears as usual."""
    end_cell()
    capture = Capture(stream=sys.stdout)
    sys.stdout = capture
    _open.callback(_record, name, capture, Drawing())
    _open.enter_context(displays_as_text(capture.keep, shows_text=True, shows_pictures=True))


def end_cell() -> None:
    _open.close()


def _record(name: str, capture: Capture, drawing: Drawing) -> None:
    if sys.stdout is capture:
        sys.stdout = capture.stream
    _cells[name] = {"printed": Printed(capture.take()), "plotted": drawing.finish()}


def recorded(name: str, what: str) -> Printed | Plot | None:
    """What the cell "printed" or "plotted" when it last ran. None if it has not."""
    return _cells.get(name, {}).get(what)


def of_cell(name: str) -> dict[str, Printed | Plot]:
    return _cells.get(name, {})


def set_cell(name: str, output: dict[str, Printed | Plot]) -> None:
    _cells[name] = output


@contextmanager
def forgetting() -> Iterator[None]:
    """Afterwards, what is recorded of each cell is what was before."""
    before = dict(_cells)
    try:
        yield
    finally:
        _cells.clear()
        _cells.update(before)


def watch_cells(shell: Any, name_of: Callable[[Any], str | None]) -> None:
    """In a live notebook, record each cell that `name_of` names. It is given IPython's ExecutionInfo."""

    def before(info: Any = None) -> None:
        end_cell()
        name = None if info is None else name_of(info)
        if name:
            start_cell(name)

    shell.events.register("pre_run_cell", before)
    shell.events.register("post_run_cell", lambda *_: end_cell())
