"""The cells that this process has run, other than tests."""

from __future__ import annotations

import time
import traceback
from dataclasses import dataclass, field
from typing import Any

from ..observe import chance

_QUICK_SECONDS = 2


@dataclass(eq=False)
class RanCell:
    source: str
    record: str = ""  # the name under which its output is kept, if it is
    generators: bytes = b""  # as `chance.saved` gave them, just before it
    drew: bool = False  # whether it moved them
    is_quick: bool = True
    last_line: int | None = None  # if it did not run to its end
    was_stopped: bool = False  # on that line, for taking too long
    rebound: set[str] = field(default_factory=set)  # the names that it was seen to set


cells: list[RanCell] = []


class Running:
    """Make one just before a cell runs."""

    def __init__(self, source: str, record: str, names: dict[str, Any]) -> None:
        self._cell = RanCell(source, record, chance.saved())
        self._names, self._before = names, dict(names)
        self._began = time.monotonic()

    def end(self, error: BaseException | None) -> None:
        cell, before = self._cell, self._before
        cell.is_quick = time.monotonic() - self._began < _QUICK_SECONDS
        cell.drew = chance.saved() != cell.generators
        for name, value in list(self._names.items()):
            if name not in before or before[name] is not value:
                cell.rebound.add(name)
        if error:
            cell.last_line = self._line_of(error)
            cell.was_stopped = isinstance(error, KeyboardInterrupt)
        cells.append(cell)

    def _line_of(self, error: BaseException) -> int:
        source = self._cell.source
        blank_lines = source[: len(source) - len(source.lstrip())].count("\n")  # which IPython drops
        for frame, line in traceback.walk_tb(error.__traceback__):
            if frame.f_globals is self._names and line:
                return blank_lines + line
        return 0
