"""How one set of axes differs from the solution's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ..closeness import close
from ..compare import difference
from ..fault import Fault, Problem, first
from ..forms import Form, forms_of_spare
from ..rows import row_orders
from ..tolerance import Tolerance
from .axes import PARTS, Axes, count
from .bars import bars_fault, boxes_fault
from .lines import line_fault
from .style import in_one_style

# Pairing off lines takes quadratic time when they are in another order.
_MOST_TRIES = 20_000
_MOST_UNSORTED = 20
_MOST_NAMES = 30
_FEW_POINTS = 3  # that may be drawn to mark something, such as the best threshold


def axes_fault(got: Axes, expected: Axes, tolerance: Tolerance) -> Fault | None:
    any_order = tolerance.any_order
    tolerance = replace(tolerance, order=True, is_drawn=True)
    got, expected = in_one_style(got, expected)
    return first(_faults(got, expected, tolerance, any_order))


def _faults(got: Axes, expected: Axes, tolerance: Tolerance, any_order: bool) -> Iterator[Fault | None]:
    """Stop at the first: each check takes for granted that those before it have passed."""
    yield _count_fault(got, expected, tolerance)
    yield _pair_off(
        got.lines, expected.lines, partial(line_fault, tolerance=tolerance, theirs=got, ours=expected)
    )
    yield _points_fault(got.points, expected.points, tolerance, "point")
    yield bars_fault(got, expected, tolerance, any_order)
    yield boxes_fault(got, expected, tolerance, any_order)
    for given, wanted in zip(got.images, expected.images, strict=False):
        yield _image_fault(given, wanted, got, expected, tolerance, any_order)
    to_the_eye = replace(tolerance, atol=1e-5)
    if expected.slices and difference(sorted(got.slices), sorted(expected.slices), to_the_eye):
        yield Fault(Problem.SLICES)
    yield _pair_off(got.shapes, expected.shapes, partial(_points_fault, tolerance=tolerance, noun="corner"))
    yield _names_fault(got, expected, tolerance)
    yield _swapped_axes_fault(got, expected)
    if got.polar != expected.polar:
        yield Fault(Problem.POLAR if got.polar else Problem.NOT_POLAR)
    for form, fault in _markings_faults(got, expected):
        if not tolerance.excuses(form):
            yield fault


def _count_fault(got: Axes, expected: Axes, tolerance: Tolerance) -> Fault | None:
    counts = {things: (count(getattr(got, things)), count(getattr(expected, things))) for things in PARTS}
    for things, (given, wanted) in counts.items():
        if wanted and not given:
            return Fault(Problem.NONE_DRAWN, things=things)
    for things, (given, wanted) in counts.items():
        if given != wanted and not _excuses_spare(things, given - wanted, wanted, tolerance):
            seen = "visible " if things == "bars" else ""  # a histogram's empty bins are not counted
            return Fault(Problem.COUNT, given, wanted, noun=seen + PARTS[things], plural=seen + things)
    return None


def _excuses_spare(things: str, spare: int, wanted: int, tolerance: Tolerance) -> bool:
    """More bars, or many more points, are other data. A line, or a kind of thing, is an addition to it."""
    if spare < 0:
        return False
    if not wanted:
        return tolerance.excuses(Form.SPARE_DRAWING)
    if things in ("lines", "shapes") or (things == "points" and spare <= _FEW_POINTS):
        return tolerance.excuses(*forms_of_spare(Form.SPARE_DRAWING, spare, wanted))
    return False


def _names_fault(got: Axes, expected: Axes, tolerance: Tolerance) -> Fault | None:
    """Other names are a matter of wording. The solution's own names on the wrong data are not."""
    shared = [name for name in expected.named if name in got.named][:_MOST_NAMES]
    for name in shared:
        fitting = [
            other for other in shared if not difference(got.named[name], expected.named[other], tolerance)
        ]
        if fitting and name not in fitting:
            return Fault(Problem.NAMES_SWAPPED, name, fitting[0])
    return None


def _swapped_axes_fault(got: Axes, expected: Axes) -> Fault | None:
    theirs = [label.strip().casefold() for label in (got.xlabel, got.ylabel)]
    ours = [label.strip().casefold() for label in (expected.xlabel, expected.ylabel)]
    if got.horizontal != expected.horizontal:
        ours.reverse()
    for given, wanted, other in zip(theirs, ours, reversed(ours), strict=True):
        if given and given == other != wanted:
            return Fault(Problem.AXES_SWAPPED, given)
    return None


def _markings_faults(got: Axes, expected: Axes) -> Iterator[tuple[Form, Fault]]:
    """The data is right, and whether these matter depends on the question."""
    if got.xscale != expected.xscale:
        yield Form.SCALE, Fault(Problem.SCALE, got.xscale, expected.xscale, axis="x")
    if got.yscale != expected.yscale:
        yield Form.SCALE, Fault(Problem.SCALE, got.yscale, expected.yscale, axis="y")
    labels = [expected.xlabel, expected.ylabel]
    if got.horizontal != expected.horizontal:
        labels.reverse()
    for axis, given, wanted in zip("xy", (got.xlabel, got.ylabel), labels, strict=True):
        if wanted.strip() and not given.strip():
            yield Form.UNLABELLED, Fault(Problem.NO_AXIS_LABEL, axis=axis)
    if expected.title.strip() and not got.title.strip():
        yield Form.UNLABELLED, Fault(Problem.NO_TITLE)
    # A legend of one entry explains nothing, and pandas adds it unasked.
    if len(expected.legend) > 1 and not (got.legend or got.named):
        yield Form.UNLABELLED, Fault(Problem.NO_LEGEND)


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


def _points_fault(got: Any, expected: Any, tolerance: Tolerance, noun: str) -> Fault | None:
    if not count(expected):
        return None
    if noun == "point" and len(got) > len(expected) and got.shape[1] == expected.shape[1]:
        got = _nearest_to(expected, got)  # the spare ones have been excused
    if got.shape != expected.shape:
        return Fault(Problem.POINTS, noun=noun)
    theirs, ours = row_orders(list(got.T), list(expected.T), tolerance)
    agree = close(got[theirs], expected[ours], tolerance).all(axis=1)
    if agree.all():
        return None
    wrong = agree.argmin()
    return Fault(Problem.POINT, got[theirs[wrong]], expected[ours[wrong]], noun=noun)


def _nearest_to(wanted: Any, given: Any) -> Any:
    """As many of the given points as are wanted, leaving out those whose x or y no wanted point has."""
    import numpy as np

    strangeness = np.zeros(len(given))
    for theirs, ours in zip(given.T, np.sort(wanted.T), strict=True):
        above = np.searchsorted(ours, theirs).clip(0, len(ours) - 1)
        below = (above - 1).clip(0)
        gap = np.minimum(abs(theirs - ours[above]), abs(theirs - ours[below]))
        strangeness += gap / (np.ptp(ours) or 1)
    return given[np.argsort(strangeness, kind="stable")[: len(wanted)]]


def _image_fault(
    given: Any, wanted: Any, got: Axes, expected: Axes, tolerance: Tolerance, any_order: bool
) -> Fault | None:
    if given.shape != wanted.shape:
        return Fault(Problem.IMAGE_SHAPE, given.shape, wanted.shape)
    as_drawn = given
    for axis, (theirs, ours) in enumerate([(got.ynames, expected.ynames), (got.xnames, expected.xnames)]):
        has_names = axis < given.ndim and len(ours) == given.shape[axis]
        if has_names and theirs != ours and sorted(theirs) == sorted(ours):
            given = given.take([theirs.index(name) for name in ours], axis)
    looks_right = close(as_drawn, wanted, tolerance).all()
    if not close(given, wanted, tolerance).all():
        return Fault(Problem.IMAGE_NAMES if looks_right else Problem.IMAGE)
    if looks_right or any_order or tolerance.excuses(Form.ORDER):
        return None
    return Fault(Problem.CATEGORY_ORDER, things="rows and columns")
