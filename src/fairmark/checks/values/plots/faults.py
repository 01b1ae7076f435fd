"""How one set of axes differs from the solution's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ..compare import close, difference
from ..fault import Fault, Problem, first
from ..rows import row_orders
from ..tolerance import Tolerance
from .axes import PARTS, Axes, count
from .bars import bars_fault, boxes_fault
from .straight_lines import is_straight, lies_along
from .style import in_one_style

# Pairing off lines takes quadratic time when they are in another order.
_MOST_TRIES = 20_000
_MOST_UNSORTED = 20
_MOST_NAMES = 30


def axes_fault(got: Axes, expected: Axes, tolerance: Tolerance) -> Fault | None:
    any_order = not tolerance.order
    tolerance = replace(tolerance, order=True)
    got, expected = in_one_style(got, expected, tolerance)
    return first(_faults(got, expected, tolerance, any_order))


def _faults(got: Axes, expected: Axes, tolerance: Tolerance, any_order: bool) -> Iterator[Fault | None]:
    """Stop at the first: each check takes for granted that those before it have passed."""
    yield _count_fault(got, expected)
    slack = max(got.x_slack, expected.x_slack)
    yield _pair_off(got.lines, expected.lines, partial(_line_fault, tolerance=tolerance, slack=slack))
    yield _points_fault(got.points, expected.points, tolerance, "point")
    yield bars_fault(got, expected, tolerance, any_order)
    yield boxes_fault(got, expected, tolerance, any_order)
    for given, wanted in zip(got.images, expected.images, strict=True):
        yield _image_fault(given, wanted, tolerance)
    if difference(sorted(got.slices), sorted(expected.slices), replace(tolerance, atol=1e-5)):
        yield Fault(Problem.SLICES)
    yield _pair_off(got.shapes, expected.shapes, partial(_points_fault, tolerance=tolerance, noun="corner"))
    yield _markings_fault(got, expected)
    yield _names_fault(got, expected, tolerance)


def _count_fault(got: Axes, expected: Axes) -> Fault | None:
    counts = {things: (count(getattr(got, things)), count(getattr(expected, things))) for things in PARTS}
    for things, (given, wanted) in counts.items():
        if wanted and not given:
            return Fault(Problem.NONE_DRAWN, things=things)
    for things, (given, wanted) in counts.items():
        if given != wanted:
            return Fault(Problem.COUNT, given, wanted, noun=PARTS[things], plural=things)
    return None


def _names_fault(got: Axes, expected: Axes, tolerance: Tolerance) -> Fault | None:
    """Other names are a matter of wording. The solution's own names on the wrong data are not."""
    if got.named.keys() != expected.named.keys():
        return None
    names = list(expected.named)[:_MOST_NAMES]
    for name in names:
        fitting = [
            other for other in names if not difference(got.named[name], expected.named[other], tolerance)
        ]
        if fitting and name not in fitting:
            return Fault(Problem.NAMES_SWAPPED, name, fitting[0])
    return None


def _markings_fault(got: Axes, expected: Axes) -> Fault | None:
    if got.polar != expected.polar:
        return Fault(Problem.POLAR if got.polar else Problem.NOT_POLAR)
    if got.xscale != expected.xscale:
        return Fault(Problem.SCALE, got.xscale, expected.xscale, axis="x")
    if got.yscale != expected.yscale:
        return Fault(Problem.SCALE, got.yscale, expected.yscale, axis="y")
    if expected.xlabel.strip() and not got.xlabel.strip():
        return Fault(Problem.NO_AXIS_LABEL, axis="x")
    if expected.ylabel.strip() and not got.ylabel.strip():
        return Fault(Problem.NO_AXIS_LABEL, axis="y")
    if expected.title.strip() and not got.title.strip():
        return Fault(Problem.NO_TITLE)
    # A legend of one entry explains nothing, and pandas adds it unasked.
    if len(expected.legend) > 1 and not got.legend:
        return Fault(Problem.NO_LEGEND)
    return None


def _pair_off(
    given: list[Any], wanted: list[Any], fault_of: Callable[[Any, Any], Fault | None]
) -> Fault | None:
    """The fault of a wanted item that agrees with none of the given ones."""
    spare = list(given)
    if len(wanted) > _MOST_UNSORTED:  # sorted, partners lie near each other
        spare = sorted(spare, key=_centre)
        wanted = sorted(wanted, key=_centre)
    lonely = []
    tries = 0
    for item in wanted:
        partner = next((position for position, other in enumerate(spare) if not fault_of(other, item)), None)
        if partner is not None:
            tries += partner
            del spare[partner]
            continue
        tries += len(spare)
        lonely.append(item)
        if tries > _MOST_TRIES:
            break
    if not lonely:
        return None
    return first(fault_of(other, lonely[0]) for other in spare)


def _centre(points: Any) -> list[float]:
    return points.mean(axis=0).round(6).tolist()


def _line_fault(got: Any, expected: Any, tolerance: Tolerance, slack: float) -> Fault | None:
    import numpy as np

    if got.shape == expected.shape:
        agree = close(got, expected, tolerance)
        with np.errstate(invalid="ignore"):
            agree[:, 0] |= abs(got[:, 0] - expected[:, 0]) < slack
        if agree.all() or close(got[::-1], expected, tolerance).all():
            return None
    if _same_curve(got, expected, tolerance):
        return None
    are_straight = is_straight(got, tolerance) and is_straight(expected, tolerance)
    if are_straight and not lies_along(got, expected, tolerance):
        return Fault(Problem.LINE_EQUATION, got, expected)
    if got.shape != expected.shape:
        return Fault(Problem.LINE_LENGTH, len(got), len(expected))
    row = agree.all(axis=1).argmin()
    return Fault(Problem.LINE_POINT, got[row], expected[row])


def _same_curve(got: Any, expected: Any, tolerance: Tolerance) -> bool:
    """Whether two lines look the same, as a straight line does through two points or through many."""
    import numpy as np

    if got.shape[1] != 2 or expected.shape[1] != 2:
        return False
    theirs = got[np.argsort(got[:, 0], kind="stable")]
    ours = expected[np.argsort(expected[:, 0], kind="stable")]
    ends = [0, -1]
    for drawn, in_order in ((got, theirs), (expected, ours)):
        # A line that doubles back looks different from its sorted form, unless it is straight.
        xs = drawn[:, 0]
        straight = _lies_on(drawn, in_order[ends], tolerance)
        if not (straight or (xs[1:] > xs[:-1]).all() or (xs[1:] < xs[:-1]).all()):
            return False
    if not close(theirs[ends], ours[ends], tolerance).all():
        return False
    return _lies_on(theirs, ours, tolerance) and _lies_on(ours, theirs, tolerance)


def _lies_on(points: Any, line: Any, tolerance: Tolerance) -> bool:
    """Whether the points lie on a line, whose own points are in order of x."""
    import numpy as np

    heights = np.interp(points[:, 0], *line.T)
    return bool(close(heights, points[:, 1], tolerance).all())


def _points_fault(got: Any, expected: Any, tolerance: Tolerance, noun: str) -> Fault | None:
    if not count(expected):
        return None
    if got.shape != expected.shape:
        return Fault(Problem.POINTS, noun=noun)
    theirs, ours = row_orders(list(got.T), list(expected.T), tolerance)
    agree = close(got[theirs], expected[ours], tolerance).all(axis=1)
    if agree.all():
        return None
    wrong = agree.argmin()
    return Fault(Problem.POINT, got[theirs[wrong]], expected[ours[wrong]], noun=noun)


def _image_fault(got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
    if got.shape != expected.shape:
        return Fault(Problem.IMAGE_SHAPE, got.shape, expected.shape)
    if close(got, expected, tolerance).all():
        return None
    return Fault(Problem.IMAGE)
