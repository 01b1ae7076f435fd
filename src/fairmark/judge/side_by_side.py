"""A student's value and the solution's, at enough length for a marker to judge their form."""

from __future__ import annotations

import pprint
from collections.abc import Sequence
from typing import Any

from fairmark.checks.results import Shown
from fairmark.checks.values.compare import OtherForm
from fairmark.checks.values.handlers.plots import Plot
from fairmark.checks.values.handlers.polars_tables import PolarsDataFrame, PolarsSeries
from fairmark.checks.values.kind import is_larger_than, kind_of
from fairmark.checks.values.show import describe, shorten, show
from fairmark.judge.sketch import sketch

_MOST_LINES = 40
_WIDEST_LINE = 200
_ROWS = 16
_MOST_PRINTED_WHOLE = 200  # items


def side_by_side(found: Sequence[OtherForm]) -> tuple[Shown, Shown]:
    """The student's values and the solution's: one for each form of each answer that the decision covers."""
    distinct = list({(other.about, *other.faults): other for other in reversed(found)}.values())[::-1]
    theirs = _together([(other.about, other.got) for other in distinct])
    ours = _together([(other.about, other.expected) for other in distinct])
    return theirs, ours


def _together(values: list[tuple[str, Any]]) -> Shown:
    shown = [(name, _shown(value)) for name, value in values]
    text = "\n\n".join(f"{name}: {each.text}" if name else each.text for name, each in shown)
    return Shown(text, next((each.picture for _, each in shown if each.picture), ""))


def _shown(value: Any) -> Shown:
    value = kind_of(value).normalise(value)
    lines = _text(value).splitlines()
    if len(lines) > _MOST_LINES:
        half = _MOST_LINES // 2
        lines = [*lines[:half], f"[{len(lines) - 2 * half:,} more lines]", *lines[-half:]]
    text = "\n".join(shorten(line, _WIDEST_LINE) for line in lines)
    return Shown(text.encode(errors="replace").decode(), sketch(value) if isinstance(value, Plot) else "")


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Plot):
        return "\n".join(line for axes in value.axes[:4] for line in axes.summary())
    if isinstance(value, PolarsSeries):
        value = PolarsDataFrame([value])
    if isinstance(value, PolarsDataFrame):
        return "\n".join(f"{column.name}: {show(column.tolist()[:_ROWS])}" for column in value.columns)
    if kind_of(value).has_rows:
        columns = {"max_cols": _ROWS} if value.ndim == 2 else {}
        table = value.to_string(max_rows=_ROWS, float_format="{:.10g}".format, **columns)
        return f"{describe(value)}\n{table}"
    is_builtin = type(value) in (float, list, tuple, dict, set)
    if is_builtin and not is_larger_than(value, _MOST_PRINTED_WHOLE):
        return pprint.pformat(value, width=60, depth=4, compact=True, sort_dicts=False)
    if hasattr(value, "dtype"):
        return str(value)  # NumPy leaves out the middle of a large one
    return show(value)
