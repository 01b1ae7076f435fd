"""What was drawn, as data. Colour, style, wording and the way that it was drawn do not matter."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from itertools import islice
from typing import Any

from ..compare import difference, fingerprint
from ..fault import Fault, Problem
from ..forms import Form, forms_of_spare
from ..kind import Kind, kind_of
from ..plots.axes import PARTS, Axes, count
from ..plots.faults import axes_fault
from ..show import counted
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, require

_MOST_TRIED = 100  # of the answer's subplots, for each of the solution's
_MOST_X_SLACK = 367  # days: a date is moved no further than to the start of its year
# The numbers in a row of `Axes.bars`, and of `Axes.boxes`.
_BAR_WIDTH = 3
_BOX_WIDTH = 6


@dataclass(eq=False)
class Plot:
    """The axes that have anything on them, figure by figure, from the top left."""

    axes: list[Axes]

    def __eq__(self, other: object) -> bool:
        return type(other) is Plot and not difference(self, other, Tolerance())

    def __bool__(self) -> bool:
        return bool(self.axes)


class Drawn(Kind):
    types = (f"{__name__}:Plot",)
    tags = ("plot",)

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["plot", [out.one(vars(axes)) for axes in value.axes]]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        return Plot([_checked(Axes(**parts)) for parts in source.each(body[0])])

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        if kind_of(got) is not self:
            return Fault(Problem.TYPE, got, expected)
        if expected.axes and not got.axes:
            return Fault(Problem.NOTHING_DRAWN)
        spare = len(got.axes) - len(expected.axes)
        forms = forms_of_spare(Form.SPARE_DRAWING, spare, len(expected.axes))
        if spare and not (spare > 0 and expected.axes and tolerance.excuses(*forms)):
            return Fault(Problem.COUNT, len(got.axes), len(expected.axes), noun="subplot")
        return _subplots_fault(got.axes, expected.axes, replace(tolerance, exact_type=False))

    def describe(self, value: Any) -> str:
        return "a plot"

    def show(self, value: Any) -> str:
        return f"<a plot on {counted(len(value.axes), 'set')} of axes>"

    def fingerprint(self, value: Any) -> Any:
        return [fingerprint([getattr(axes, name) for name in PARTS]) for axes in value.axes[:16]]


def _subplots_fault(given: list[Axes], wanted: list[Axes], tolerance: Tolerance) -> Fault | None:
    free = dict(enumerate(given))
    places = []
    for number, axes in enumerate(wanted, start=1):
        faults = []
        for place, candidate in islice(free.items(), _MOST_TRIED):
            faults.append(axes_fault(candidate, axes, tolerance))
            if not faults[-1]:
                places.append(place)
                break
        if faults[-1]:
            return (
                faults[0] if len(wanted) == 1 else Fault(Problem.IN_SUBPLOT, number=number, cause=faults[0])
            )
        del free[places[-1]]
    if places == sorted(places) or tolerance.any_order or tolerance.excuses(Form.ORDER):
        return None
    return Fault(Problem.SUBPLOT_ORDER)


def _checked(axes: Axes) -> Axes:
    """Refuse decoded axes unless every part has the form that `Axes` describes."""
    _check_types(axes)
    _check_arrays(axes)
    _check_rows(axes.bars, axes.bar_labels, _BAR_WIDTH)
    _check_rows(axes.boxes, axes.box_labels, _BOX_WIDTH)
    require(0 <= axes.x_slack <= _MOST_X_SLACK)
    texts = (*axes.bar_labels, *axes.box_labels, *axes.xnames, *axes.ynames, *axes.legend, *axes.named)
    require(all(type(text) is str for text in texts))
    for numbers in (axes.slices, *axes.named.values()):
        require(type(numbers) is list)
        require(all(type(number) is float for number in numbers))
    return axes


def _check_types(axes: Axes) -> None:
    blank = Axes()
    for field in fields(Axes):
        default = getattr(blank, field.name)
        if default is not None:
            require(type(getattr(axes, field.name)) is type(default))


def _check_arrays(axes: Axes) -> None:
    import numpy as np

    tables = [*axes.lines, *axes.marked, *axes.endless, *axes.shapes]
    tables += [table for table in (axes.points, axes.bars, axes.boxes) if table is not None]
    for array in (*tables, *axes.images):
        require(type(array) is np.ndarray and array.dtype == float)
    for table in tables:
        require(table.ndim == 2 and table.shape[1] >= 2)
    require(all(map(len, axes.lines)))


def _check_rows(rows: Any, labels: list[str], width: int) -> None:
    require(rows is None or rows.shape[1] == width)
    require(len(labels) in (0, count(rows)))
