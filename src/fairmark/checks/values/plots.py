"""What was drawn, as data. Colour, style, wording and the way that it was drawn do not matter."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from typing import Any

from ..compare import Fault, Tolerance, close, difference, fingerprint, first, wrong_count, wrong_type
from ..rows import row_orders
from ..show import counted, show
from ..wire import Decoder, Encoder, require
from .kind import Kind, kind_of

# Pairing off lines takes quadratic time when they are in another order.
_MOST_TRIES = 20_000


@dataclass(eq=False)
class Axes:
    """One set of axes. Coordinates are arrays with a row for each point; dates are days since 1970."""

    lines: list[Any] = field(default_factory=list)
    points: Any = None  # all the bare markers, whether from `scatter` or from `plot`
    marked: list[Any] = field(default_factory=list)  # the lines that have markers too
    bars: Any = None  # a row of (middle, base, height) for each, in order along the axis
    bar_labels: list[str] = field(default_factory=list)
    horizontal: bool = False
    images: list[Any] = field(default_factory=list)
    slices: list[float] = field(default_factory=list)  # of a pie, as shares of the whole
    shapes: list[Any] = field(default_factory=list)  # the corners of filled areas, contours and patches
    polar: bool = False
    xscale: str = "linear"
    yscale: str = "linear"
    xlabel: str = ""
    ylabel: str = ""
    title: str = ""
    legend: list[str] = field(default_factory=list)
    x_slack: float = 0.0  # pandas moves a date to the start of its month or year, by up to this many days

    def is_empty(self) -> bool:
        drawn = (self.lines, self.points, self.bars, self.images, self.slices, self.shapes)
        return not any(map(_count, drawn))


@dataclass(eq=False)
class Plot:
    """The axes that have anything on them, figure by figure, from the top left."""

    axes: list[Axes]

    def __eq__(self, other: object) -> bool:
        return type(other) is Plot and not difference(self, other, Tolerance())

    def __bool__(self) -> bool:
        return bool(self.axes)


def _count(things: Any) -> int:
    return 0 if things is None else len(things)


class Drawn(Kind):
    types = (f"{__name__}:Plot",)
    tags = ("plot",)

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["plot", [out.one(vars(axes)) for axes in value.axes]]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        return Plot([_checked(Axes(**parts)) for parts in source.each(body[0])])

    def differs(self, got: Any, expected: Any, tolerance: Tolerance, what: str) -> str:
        if kind_of(got) is not self:
            return wrong_type(got, expected, what)
        if expected.axes and not got.axes:
            return Fault(what, "is empty: nothing was drawn", "")
        if len(got.axes) != len(expected.axes):
            return wrong_count(len(got.axes), len(expected.axes), "subplot", what)
        ordered, spare = replace(tolerance, order=True, exact_type=False), list(got.axes)
        for number, axes in enumerate(expected.axes, start=1):
            faults = [_axes_fault(each, axes, ordered) for each in (spare[:1] if tolerance.order else spare)]
            if all(faults):
                place = f" in subplot {number}" if len(expected.axes) > 1 else ""
                fault: Any = faults[0]
                return Fault(what, f"{place and place.strip() + ' '}{fault[1:-1]}", f"{fault.outline}{place}")
            del spare[faults.index("")]
        return ""

    def describe(self, value: Any) -> str:
        return "a plot"

    def show(self, value: Any) -> str:
        return f"<a plot on {counted(len(value.axes), 'set')} of axes>"

    def fingerprint(self, value: Any) -> Any:
        return [fingerprint([axes.lines, axes.points, axes.bars, axes.images]) for axes in value.axes[:16]]


def _checked(axes: Axes) -> Axes:
    import numpy as np

    blank = Axes()
    for name in (each.name for each in fields(Axes)):
        require(getattr(blank, name) is None or type(getattr(axes, name)) is type(getattr(blank, name)))
    tables = [*axes.lines, *axes.marked, *axes.shapes]
    tables += [each for each in (axes.points, axes.bars) if each is not None]
    require(all(type(array) is np.ndarray and array.dtype == float for array in (*tables, *axes.images)))
    require(all(array.ndim == 2 and array.shape[1] >= 2 for array in tables) and all(map(len, axes.lines)))
    require(axes.bars is None or axes.bars.shape[1] == 3)
    require(len(axes.bar_labels) in (0, _count(axes.bars)) and 0 <= axes.x_slack <= 367)
    require(all(type(text) is str for text in (*axes.bar_labels, *axes.legend)))
    require(all(type(share) is float for share in axes.slices))
    return axes


def _fault(detail: str, outline: str = "") -> str:
    """Without its subject, which the caller adds."""
    return Fault("", detail, outline)


def _in_style_of(expected: Axes, got: Axes) -> Axes:
    """The answer without spare lines along an axis, and with markers on lines read as the solution's are."""
    import numpy as np

    if len(got.lines) > len(expected.lines):
        got = replace(got, lines=[xy for xy in got.lines if xy.any(axis=0).all() or not np.isinf(xy).any()])
    if _count(expected.points) and not _count(got.points) and {xy.shape[1] for xy in got.marked} == {2}:
        return replace(got, points=np.concatenate(got.marked))
    if _count(got.points) and not _count(expected.points):
        on_lines = {tuple(point) for xy in got.lines for point in xy.tolist()}
        return replace(got, points=None) if on_lines.issuperset(map(tuple, got.points.tolist())) else got
    return got


def _axes_fault(got: Axes, expected: Axes, tolerance: Tolerance) -> str:
    got = _in_style_of(expected, got)
    for name in ("lines", "points", "bars", "images", "slices", "shapes"):
        given, wanted = _count(getattr(got, name)), _count(getattr(expected, name))
        if wanted and not given:
            return _fault(f"has no {name}, but should have some")
    for name in ("lines", "points", "bars", "images", "slices", "shapes"):
        given, wanted = _count(getattr(got, name)), _count(getattr(expected, name))
        if given != wanted:
            return wrong_count(given, wanted, name[:-1], "")
    slack = max(got.x_slack, expected.x_slack)
    return (
        _pair_off(got.lines, expected.lines, lambda a, b: _line_fault(a, b, tolerance, slack))
        or _points_fault(got.points, expected.points, tolerance, "point")
        or _bars_fault(got, expected, tolerance)
        or first(_image_fault(*pair, tolerance) for pair in zip(got.images, expected.images, strict=True))
        or (
            difference(sorted(got.slices), sorted(expected.slices), replace(tolerance, atol=1e-5))
            and _fault("has slices of the wrong sizes")
        )
        or _pair_off(got.shapes, expected.shapes, lambda a, b: _points_fault(a, b, tolerance, "corner"))
        or _markings_fault(got, expected)
    )


def _markings_fault(got: Axes, expected: Axes) -> str:
    if got.polar != expected.polar:
        return _fault(f"should {'' if expected.polar else 'not '}be on polar axes")
    for axis in "xy":
        wanted = getattr(expected, f"{axis}scale")
        if getattr(got, f"{axis}scale") != wanted:
            return _fault(f"should have a {wanted} scale on its {axis} axis")
    for name, words in (
        ("xlabel", "label on its x axis"),
        ("ylabel", "label on its y axis"),
        ("title", "title"),
    ):
        if getattr(expected, name).strip() and not getattr(got, name).strip():
            return _fault(f"has no {words}")
    # A legend of one entry explains nothing, and pandas adds it unasked.
    return _fault("has no legend") if len(expected.legend) > 1 and not got.legend else ""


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
    if got.shape != expected.shape:
        return _fault(
            f"has a line through {counted(len(got), 'point')}, which should go through {len(expected):,}",
            outline,
        )
    row = agree[0].all(axis=1).argmin()
    return _fault(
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
    if not _count(expected):
        return ""
    outline = f"has {noun}s in the wrong places"
    if got.shape != expected.shape:
        return _fault(outline)
    theirs, ours = row_orders(list(got.T), list(expected.T), tolerance)
    agree = close(got[theirs], expected[ours], tolerance).all(axis=1)
    if agree.all():
        return ""
    given, wanted = got[theirs[agree.argmin()]], expected[ours[agree.argmin()]]
    return _fault(f"has a {noun} at {_point(given)} where it should have one at {_point(wanted)}", outline)


def _bars_fault(got: Axes, expected: Axes, tolerance: Tolerance) -> str:
    if not _count(expected.bars):
        return ""
    if got.horizontal != expected.horizontal:
        return _fault(f"should have {'horizontal' if expected.horizontal else 'upright'} bars")
    agree = close(got.bars[:, 1:], expected.bars[:, 1:], tolerance)
    if not agree.all():
        row = agree.all(axis=1).argmin()
        given, wanted = (
            f"{show(bars[row, 1])} to {show(bars[row, 1:].sum())}" for bars in (got.bars, expected.bars)
        )
        detail = f"has bar {row + 1} going from {given}, but it should go from {wanted}"
        return _fault(detail, "has bars of the wrong heights, or in the wrong order")
    theirs, ours = _places(got), _places(expected)
    # Other names for the categories are a matter of wording. The same names under other bars are not.
    numbers = all(type(place) is float for place in (*theirs, *ours))
    if (numbers or set(theirs) == set(ours)) and difference(theirs, ours, tolerance):
        outline = "has bars in the wrong places"
        return _fault(f"{outline}: they stand at {show(theirs)}, and should stand at {show(ours)}", outline)
    return ""


def _places(axes: Axes) -> list[Any]:
    """Where each bar stands: its category, or its place on the scale."""
    try:
        return [float(label) for label in axes.bar_labels] or axes.bars[:, 0].tolist()
    except ValueError:
        return [label.strip().casefold() for label in axes.bar_labels]


def _image_fault(got: Any, expected: Any, tolerance: Tolerance) -> str:
    if got.shape != expected.shape:
        return _fault(
            f"has an image of shape {got.shape}, which should be {expected.shape}",
            "has an image of the wrong shape",
        )
    return "" if close(got, expected, tolerance).all() else _fault("has an image with the wrong values")
