"""Lines that are straight. Each is an array with a row for each point, whose ends may be infinite."""

from __future__ import annotations

from typing import Any

from ..closeness import close
from ..tolerance import Tolerance


def direction(line: Any) -> int:
    """The axis along which a straight line is measured: y if it is upright, and otherwise x."""
    return int((line[:, 0] == line[0, 0]).all())


def _ends(line: Any) -> Any:
    along = line[:, direction(line)]
    return line[[along.argmin(), along.argmax()]]


def is_straight(line: Any, tolerance: Tolerance) -> bool:
    if line.shape[1] != 2 or (line == line[0]).all():
        return False
    return len(line) == 2 or lies_along(line, _ends(line), tolerance)


def lies_along(points: Any, line: Any, tolerance: Tolerance) -> bool:
    import numpy as np

    along = direction(line)
    (start, first), (end, last) = _ends(line)[:, [along, 1 - along]]
    with np.errstate(all="ignore"):
        rise = 0 if first == last else (points[:, along] - start) * (last - first) / (end - start)
        on_line = np.full(len(points), first) + rise
    return bool(close(points[:, 1 - along], on_line, tolerance).all())


def equation(line: Any) -> str:
    import numpy as np

    (x, y), (other_x, other_y) = _ends(line)
    if direction(line):
        return f"x = {x:.7g}"
    if y == other_y:
        return f"y = {y:.7g}"
    with np.errstate(all="ignore"):
        slope = (other_y - y) / (other_x - x)
        return f"y = {slope:.7g} x + {y - slope * x:.7g}".replace("+ -", "- ")
