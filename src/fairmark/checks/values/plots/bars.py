"""How bars and boxes differ from the solution's. Each stands at a place, which may have a name."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..closeness import close
from ..compare import difference
from ..fault import Fault, Problem
from ..forms import Form
from ..tolerance import Tolerance
from .axes import Axes, count

_BOX_PARTS = ("lower whisker", "lower quartile", "median", "upper quartile", "upper whisker")


def bars_fault(got: Axes, expected: Axes, tolerance: Tolerance, any_order: bool) -> Fault | None:
    if not count(expected.bars):
        return None
    theirs = _places(got.bar_labels, got.bars[:, 0])
    ours = _places(expected.bar_labels, expected.bars[:, 0])
    if got.horizontal != expected.horizontal and not tolerance.excuses(Form.DIRECTION):
        return Fault(Problem.DIRECTION, got.horizontal, expected.horizontal, things="bars")
    if _are_reordered(theirs, ours, got.bars, expected.bars, tolerance):
        return None if any_order else _order_fault(got.bars, expected.bars, tolerance, "bars")
    wanted = expected.bars
    # Each is held to the bar of its own name.
    if len(set(ours)) == len(ours) == len(theirs) == len(wanted) and set(theirs) == set(ours):
        rows = {place: row for row, place in enumerate(ours)}
        wanted = wanted[[rows[place] for place in theirs]]
    agree = close(got.bars[:, 1:], wanted[:, 1:], tolerance)
    if not agree.all():
        row = agree.all(axis=1).argmin()
        return Fault(Problem.BAR, got.bars[row], wanted[row], number=row + 1)
    if expected.bar_slack > (tolerance.atol or 0):
        tolerance = replace(tolerance, atol=expected.bar_slack)
    return _places_fault(theirs, ours, tolerance, "bars")


def boxes_fault(got: Axes, expected: Axes, tolerance: Tolerance, any_order: bool) -> Fault | None:
    if not count(expected.boxes):
        return None
    theirs = _places(got.box_labels)
    ours = _places(expected.box_labels)
    if got.horizontal != expected.horizontal and not tolerance.excuses(Form.DIRECTION):
        return Fault(Problem.DIRECTION, got.horizontal, expected.horizontal, things="boxes")
    if _are_reordered(theirs, ours, got.boxes, expected.boxes, tolerance):
        return None if any_order else _order_fault(got.boxes, expected.boxes, tolerance, "boxes")
    given, wanted = got.boxes[:, 1:], expected.boxes[:, 1:]
    agree = close(given, wanted, tolerance)
    if not agree.all():
        row, part = divmod(int(agree.argmin()), len(_BOX_PARTS))
        return Fault(Problem.BOX, given[row, part], wanted[row, part], number=row + 1, part=_BOX_PARTS[part])
    if theirs and ours:
        return _places_fault(theirs, ours, tolerance, "boxes")
    if ours and not tolerance.excuses(Form.UNLABELLED):
        return Fault(Problem.NO_CATEGORY_NAMES, things="boxes")
    return None


def _order_fault(got: Any, expected: Any, tolerance: Tolerance, things: str) -> Fault | None:
    """Each category has its right values. If the picture is the same, only equal ones have changed places."""
    if close(got[:, 1:], expected[:, 1:], tolerance).all() or tolerance.excuses(Form.ORDER):
        return None
    return Fault(Problem.CATEGORY_ORDER, things=things)


def _places(labels: list[str], on_scale: Any = ()) -> list[Any]:
    """Where each stands: its category, or else its place on the scale."""
    try:
        return list(map(float, labels or on_scale))
    except ValueError:
        return [label.strip().casefold() for label in labels]


def _are_reordered(theirs: list[Any], ours: list[Any], got: Any, expected: Any, tolerance: Tolerance) -> bool:
    """Whether each category has the right values, though the categories come in another order."""
    if theirs == ours or set(theirs) != set(ours) or sorted(theirs) != sorted(ours):
        return False
    given = sorted(range(len(theirs)), key=theirs.__getitem__)
    wanted = sorted(range(len(ours)), key=ours.__getitem__)
    return bool(close(got[given, 1:], expected[wanted, 1:], tolerance).all())


def _places_fault(theirs: list[Any], ours: list[Any], tolerance: Tolerance, things: str) -> Fault | None:
    # Other names for the categories are a matter of wording. The same names in other places are not.
    are_numbers = all(type(place) is float for place in (*theirs, *ours))
    can_be_compared = are_numbers or set(theirs) == set(ours)
    if can_be_compared and difference(theirs, ours, tolerance):
        return Fault(Problem.PLACES, theirs, ours, things=things)
    return None
