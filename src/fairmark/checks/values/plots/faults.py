"""How one set of axes differs from the solution's."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..compare import close, difference, first
from ..rows import row_orders
from ..show import counted, show
from ..tolerance import Tolerance
from .axes import PARTS, Axes, count, plot_fault
from .bars import bars_fault, boxes_fault
from .straight_lines import equation, is_straight, lies_along
from .style import in_one_style

# Pairing off lines takes quadratic time when they are in another order.
_MOST_TRIES = 20_000
_MOST_NAMES = 30


def axes_fault(got: Axes, expected: Axes, tolerance: Tolerance) -> str:
    any_order, tolerance = not tolerance.order, replace(tolerance, order=True)
    got, expected = in_one_style(got, expected, tolerance)
    counts = {name: (count(getattr(got, name)), count(getattr(expected, name))) for name in PARTS}
    for name, (given, wanted) in counts.items():
        if wanted and not given:
            return plot_fault(f"has no {name}, but should have some")
    for name, (given, wanted) in counts.items():
        if given != wanted:
            outline = f"has too {'few' if given < wanted else 'many'} {name}"
            return plot_fault(
                f"has {given:,} {PARTS[name] if given == 1 else name}, but should have {wanted:,}", outline
            )
    slack = max(got.x_slack, expected.x_slack)
    return (
        _pair_off(got.lines, expected.lines, lambda a, b: _line_fault(a, b, tolerance, slack))
        or _points_fault(got.points, expected.points, tolerance, "point")
        or bars_fault(got, expected, tolerance, any_order)
        or boxes_fault(got, expected, tolerance, any_order)
        or first(_image_fault(*pair, tolerance) for pair in zip(got.images, expected.images, strict=True))
        or (
            difference(sorted(got.slices), sorted(expected.slices), replace(tolerance, atol=1e-5))
            and plot_fault("has slices of the wrong sizes")
        )
        or _pair_off(got.shapes, expected.shapes, lambda a, b: _points_fault(a, b, tolerance, "corner"))
        or _markings_fault(got, expected)
        or _names_fault(got, expected, tolerance)
    )


def _names_fault(got: Axes, expected: Axes, tolerance: Tolerance) -> str:
    """Other names are a matter of wording. The solution's own names on the wrong data are not."""
    names = list(expected.named)[:_MOST_NAMES] if got.named.keys() == expected.named.keys() else []
    for name in names:
        fitting = [n for n in names if not difference(got.named[name], expected.named[n], tolerance)]
        if fitting and name not in fitting:
            detail = f"gives the name {show(name)} to what should be named {show(fitting[0])}"
            return plot_fault(detail, "has names on the wrong data")
    return ""


def _markings_fault(got: Axes, expected: Axes) -> str:
    if got.polar != expected.polar:
        return plot_fault(f"should {'' if expected.polar else 'not '}be on polar axes")
    for axis in "xy":
        wanted = getattr(expected, f"{axis}scale")
        if getattr(got, f"{axis}scale") != wanted:
            return plot_fault(f"should have a {wanted} scale on its {axis} axis")
    for name, words in (
        ("xlabel", "label on its x axis"),
        ("ylabel", "label on its y axis"),
        ("title", "title"),
    ):
        if getattr(expected, name).strip() and not getattr(got, name).strip():
            return plot_fault(f"has no {words}")
    # A legend of one entry explains nothing, and pandas adds it unasked.
    return plot_fault("has no legend") if len(expected.legend) > 1 and not got.legend else ""


def _pair_off(given: list[Any], wanted: list[Any], fault_of: Any) -> str:
    """The fault of a wanted item that agrees with none of the given ones."""
    spare, lonely, tries = list(given), [], 0
    if len(wanted) > 20:
        spare, wanted = (
            sorted(side, key=lambda xy: xy.mean(axis=0).round(6).tolist()) for side in (spare, wanted)
        )
    for item in wanted:
        partner = next((i for i, each in enumerate(spare) if not fault_of(each, item)), None)
        tries += len(spare) if partner is None else partner
        if partner is not None:
            del spare[partner]
            continue
        lonely.append(item)
        if tries > _MOST_TRIES:
            break
    return first(fault_of(each, lonely[0]) for each in spare) if lonely else ""


def _line_fault(got: Any, expected: Any, tolerance: Tolerance, slack: float) -> str:
    import numpy as np

    if got.shape == expected.shape:
        agree = [close(way, expected, tolerance) for way in (got, got[::-1])]
        with np.errstate(invalid="ignore"):
            agree[0][:, 0] |= abs(got[:, 0] - expected[:, 0]) < slack
        if agree[0].all() or agree[1].all():
            return ""
    if _same_curve(got, expected, tolerance):
        return ""
    outline = "has a line that does not go through the right points"
    are_straight = is_straight(got, tolerance) and is_straight(expected, tolerance)
    if are_straight and not lies_along(got, expected, tolerance):
        return plot_fault(
            f"has a line along {equation(got)}, which should be along {equation(expected)}", outline
        )
    if got.shape != expected.shape:
        return plot_fault(
            f"has a line through {counted(len(got), 'point')}, which should go through {len(expected):,}",
            outline,
        )
    row = agree[0].all(axis=1).argmin()
    return plot_fault(
        f"has a line through {_point(got[row])}, which should go through {_point(expected[row])}", outline
    )


def _same_curve(got: Any, expected: Any, tolerance: Tolerance) -> bool:
    """Whether two lines look the same, as a straight line does through two points or through many."""
    import numpy as np

    if got.shape[1] != 2 or expected.shape[1] != 2:
        return False
    lines = [xy[np.argsort(xy[:, 0], kind="stable")] for xy in (got, expected)]
    for drawn, in_order in zip((got, expected), lines, strict=True):
        # A line that doubles back looks different from its sorted form, unless it is straight.
        xs = drawn[:, 0]
        straight = close(np.interp(xs, *in_order[[0, -1]].T), drawn[:, 1], tolerance).all()
        if not (straight or (xs[1:] > xs[:-1]).all() or (xs[1:] < xs[:-1]).all()):
            return False
    return bool(close(lines[0][[0, -1]], lines[1][[0, -1]], tolerance).all()) and all(
        close(np.interp(a[:, 0], *b.T), a[:, 1], tolerance).all() for a, b in (lines, lines[::-1])
    )


def _point(row: Any) -> str:
    return show(tuple(row.tolist()))


def _points_fault(got: Any, expected: Any, tolerance: Tolerance, noun: str) -> str:
    if not count(expected):
        return ""
    outline = f"has {noun}s in the wrong places"
    if got.shape != expected.shape:
        return plot_fault(outline)
    theirs, ours = row_orders(list(got.T), list(expected.T), tolerance)
    agree = close(got[theirs], expected[ours], tolerance).all(axis=1)
    if agree.all():
        return ""
    given, wanted = got[theirs[agree.argmin()]], expected[ours[agree.argmin()]]
    return plot_fault(
        f"has a {noun} at {_point(given)} where it should have one at {_point(wanted)}", outline
    )


def _image_fault(got: Any, expected: Any, tolerance: Tolerance) -> str:
    if got.shape != expected.shape:
        return plot_fault(
            f"has an image of shape {got.shape}, which should be {expected.shape}",
            "has an image of the wrong shape",
        )
    return "" if close(got, expected, tolerance).all() else plot_fault("has an image with the wrong values")
