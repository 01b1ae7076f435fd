"""What was drawn, as data. Colour, style, wording and the way that it was drawn do not matter."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

from ..compare import difference, fingerprint
from ..fault import Fault, Problem
from ..kind import Kind, kind_of
from ..plots.axes import PARTS, Axes, count
from ..plots.faults import axes_fault
from ..show import counted
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, require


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
        if len(got.axes) != len(expected.axes):
            return Fault(Problem.COUNT, len(got.axes), len(expected.axes), noun="subplot")
        any_type = replace(tolerance, exact_type=False)
        spare = list(got.axes)
        for number, axes in enumerate(expected.axes, start=1):
            candidates = spare[:1] if tolerance.order else spare
            faults = [axes_fault(candidate, axes, any_type) for candidate in candidates]
            if None in faults:
                del spare[faults.index(None)]
            elif len(expected.axes) == 1:
                return faults[0]
            else:
                return Fault(Problem.IN_SUBPLOT, number=number, cause=faults[0])
        return None

    def describe(self, value: Any) -> str:
        return "a plot"

    def show(self, value: Any) -> str:
        return f"<a plot on {counted(len(value.axes), 'set')} of axes>"

    def fingerprint(self, value: Any) -> Any:
        return [fingerprint([getattr(axes, name) for name in PARTS]) for axes in value.axes[:16]]


def _checked(axes: Axes) -> Axes:
    import numpy as np

    blank = Axes()
    for name in (each.name for each in fields(Axes)):
        require(getattr(blank, name) is None or type(getattr(axes, name)) is type(getattr(blank, name)))
    tables = [*axes.lines, *axes.marked, *axes.endless, *axes.shapes]
    tables += [each for each in (axes.points, axes.bars, axes.boxes) if each is not None]
    require(all(type(array) is np.ndarray and array.dtype == float for array in (*tables, *axes.images)))
    require(all(array.ndim == 2 and array.shape[1] >= 2 for array in tables) and all(map(len, axes.lines)))
    for rows, labels, width in ((axes.bars, axes.bar_labels, 3), (axes.boxes, axes.box_labels, 6)):
        require((rows is None or rows.shape[1] == width) and len(labels) in (0, count(rows)))
    require(0 <= axes.x_slack <= 367)
    texts = (*axes.bar_labels, *axes.box_labels, *axes.xnames, *axes.ynames, *axes.legend, *axes.named)
    require(all(type(text) is str for text in texts))
    for numbers in (axes.slices, *axes.named.values()):
        require(type(numbers) is list and all(type(number) is float for number in numbers))
    return axes
