"""The same values in a table of another shape: turned round, long for wide, or as a dict.

Whatever its shape, a table holds each value under some labels, which are those of its row and of its column.
Two layouts hold the same values if each set of labels leads to the same value in both.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import permutations, product
from typing import Any, NamedTuple

from ..forms import Form, OtherReading, forms_of_spare
from ..kind import kind_of
from ..tolerance import Tolerance
from .arrays import object_array
from .columns import are_missing
from .table_faults import Line, is_labelled, levels_of, parts_of_series, parts_of_table

_MOST_LABELS = 4  # for one value

Labels = tuple[Any, ...]


class _Cells(NamedTuple):
    values: dict[Labels, Any]
    across: int  # how many of the labels name a column. They come last

    @property
    def depth(self) -> int:
        return len(next(iter(self.values)))


def by_labels(got: Any, expected: Any, tolerance: Tolerance) -> Iterator[OtherReading]:
    both_have_rows = kind_of(got).has_rows and kind_of(expected).has_rows
    order_counts = not (tolerance.any_order or isinstance(expected, dict))
    for theirs, ours in product(_cells_of(got), _cells_of(expected)):
        theirs, ours = _equally_deep(theirs, ours)
        for turned in _turnings(theirs, ours, not both_have_rows):
            if reading := _lined_up(turned, ours, order_counts):
                yield reading


def lines_of(value: Any) -> tuple[list[Line], list[Line]]:
    """The levels of its index, if that means something, and its columns."""
    value = kind_of(value).normalise(value)
    is_table = len(getattr(value, "shape", ())) == 2
    parts = parts_of_table(value) if is_table else parts_of_series(value)
    levels = levels_of(parts.index) if is_labelled(parts.index) else []
    return levels, parts.columns


# From a value to its cells.


def _cells_of(value: Any) -> list[_Cells]:
    """Each way to read it. In a table, nothing says whether a column holds labels or values."""
    if kind_of(value).has_rows:
        found = list(_cells_of_table(value))
    elif isinstance(value, dict):
        found = [_cells_of_dict(value)]
    elif type(value) is list and {type(row) for row in value} == {tuple}:
        found = _cells_of_rows(value)
    else:
        found = []
    return [_without_sole_names(cells) for cells in found if _can_be_lined_up(cells)]


def _cells_of_table(table: Any) -> Iterator[_Cells]:
    levels, columns = lines_of(table)
    lists = [line.values.tolist() for line in [*levels, *columns]]
    names = [_as_labels(line.name) for line in columns]
    if not columns or len(set(names)) < len(names):
        return
    for count in _label_counts(lists, len(levels)):
        rows = _rows_of(lists[:count], len(table))
        measures = zip(names[count - len(levels) :], lists[count:], strict=True)
        values = {}
        for name, column in measures:
            values.update({row + name: value for row, value in zip(rows, column, strict=True)})
        yield _Cells(values, len(names[0]))


def _label_counts(lists: list[list[Any]], fewest: int) -> set[int]:
    """How many lines at the left may be labels: the fewest that tell the rows apart, or all but the last."""
    most = len(lists) - 1
    for count in range(fewest, min(most, _MOST_LABELS) + 1):
        rows = _rows_of(lists[:count], len(lists[0]))
        if not all(map(_is_hashable, rows)):
            break
        if len(set(rows)) == len(rows):
            is_long = most <= _MOST_LABELS and all(map(_is_hashable, _rows_of(lists[:most], len(rows))))
            return {count, most} if is_long else {count}
    return set()


def _rows_of(lists: list[list[Any]], length: int) -> list[Labels]:
    return list(zip(*lists, strict=True)) if lists else [()] * length


def _cells_of_dict(entries: dict[Any, Any]) -> _Cells:
    if not all(isinstance(inner, dict) for inner in entries.values()):
        return _Cells({_as_labels(key): value for key, value in entries.items()}, 0)
    values = {}
    for key, inner in entries.items():
        values.update({_as_labels(key) + _as_labels(name): value for name, value in inner.items()})
    return _Cells(values, 1)


def _cells_of_rows(rows: list[Labels]) -> list[_Cells]:
    """Such as a query gives. The last of each row is taken for its value."""
    if not all(row and _is_hashable(row[:-1]) for row in rows):
        return []
    values = {row[:-1]: row[-1] for row in rows}
    return [_Cells(values, 0)] if len(values) == len(rows) else []


def _as_labels(name: Hashable) -> Labels:
    return name if isinstance(name, tuple) else (name,)


def _is_hashable(labels: Labels) -> bool:
    try:
        hash(labels)
    except TypeError:
        return False
    return True


def _can_be_lined_up(cells: _Cells) -> bool:
    depths = set(map(len, cells.values))
    return len(depths) == 1 and max(depths) <= _MOST_LABELS + 1


def _constant_positions(cells: _Cells) -> list[int]:
    return [position for position in range(cells.depth) if len(_labels_at(cells, position)) == 1]


def _labels_at(cells: _Cells, position: int) -> dict[Any, None]:
    """In the order in which they first come."""
    return dict.fromkeys(labels[position] for labels in cells.values)


def _without(cells: _Cells, positions: list[int]) -> _Cells:
    if not positions:
        return cells
    kept = [position for position in range(cells.depth) if position not in positions]
    across = sum(position >= cells.depth - cells.across for position in kept)
    return _Cells(_picked(cells, kept), across)


def _picked(cells: _Cells, positions: Any) -> dict[Labels, Any]:
    return {tuple(labels[at] for at in positions): value for labels, value in cells.values.items()}


def _without_sole_names(cells: _Cells) -> _Cells:
    """The name of a table's only column of values tells none of them apart."""
    first_name = cells.depth - cells.across
    return _without(cells, [position for position in _constant_positions(cells) if position >= first_name])


# From the cells of two values to a reading.


def _equally_deep(theirs: _Cells, ours: _Cells) -> tuple[_Cells, _Cells]:
    """A table's only row has a label, which a series of the same values has no place for."""
    gap = theirs.depth - ours.depth
    if gap > 0:
        return _without(theirs, _constant_positions(theirs)[:gap]), ours
    if gap < 0:
        return theirs, _without(ours, _constant_positions(ours)[:-gap])
    return theirs, ours


class _Turned(NamedTuple):
    """The answer's cells, with their labels in the solution's order."""

    cells: _Cells
    columns: set[int]  # the positions of the labels that name a column in either
    may_lack_blanks: bool


def _turnings(theirs: _Cells, ours: _Cells, is_other_kind: bool) -> Iterator[_Turned]:
    depth = ours.depth
    if theirs.depth != depth or not 0 < depth <= _MOST_LABELS:
        return
    our_columns = set(range(depth - ours.across, depth))
    our_labels = [_labels_at(ours, position).keys() for position in range(depth)]
    their_labels = [_labels_at(theirs, position).keys() for position in range(depth)]
    for order in permutations(range(depth)):
        if not all(our_labels[new] <= their_labels[old] for new, old in enumerate(order)):
            continue
        their_columns = {new for new, old in enumerate(order) if old >= depth - theirs.across}
        if their_columns == our_columns and not is_other_kind:
            continue  # nothing has moved between rows and columns, so `table_faults` has had its say
        # A wide table needs a 0 or a blank where a long one has no row.
        may_lack_blanks = depth > 1 and theirs.across != ours.across
        cells = _Cells(_picked(theirs, order), theirs.across)
        yield _Turned(cells, their_columns | our_columns, may_lack_blanks)


def _lined_up(turned: _Turned, ours: _Cells, order_counts: bool) -> OtherReading | None:
    """The values of both, label for label. None if the answer lacks one, or has a row too many."""
    given, wanted = turned.cells.values, ours.values
    lacking = [value for labels, value in wanted.items() if labels not in given]
    if lacking and not (turned.may_lack_blanks and _are_blank(lacking)):
        return None

    forms = [Form.LAYOUT]
    spare_columns = set()
    for position in turned.columns:
        spare = _labels_at(turned.cells, position).keys() - _labels_at(ours, position).keys()
        spare_columns |= {(position, label) for label in spare}
    if spare_columns:
        width = sum(len(_labels_at(ours, position)) for position in turned.columns)
        forms += forms_of_spare(Form.SPARE_COLUMNS, len(spare_columns), width)
    extra = []
    for labels, value in given.items():
        if labels not in wanted and spare_columns.isdisjoint(enumerate(labels)):
            extra.append(value)
    if extra and not (turned.may_lack_blanks and _are_blank(extra)):
        return None

    shared = [labels for labels in wanted if labels in given]
    if not shared:
        return None
    if order_counts and not _has_same_order(turned, ours):
        forms.append(Form.ROW_ORDER)
    theirs = [given[labels] for labels in shared]
    right = [wanted[labels] for labels in shared]
    return OtherReading(forms, theirs, right, is_lined_up=True)


def _are_blank(values: list[Any]) -> bool:
    missing = are_missing(object_array(values))
    present = [value for value, is_missing in zip(values, missing, strict=True) if not is_missing]
    return all(type(value) in (int, float) and value == 0 for value in present)


def _has_same_order(turned: _Turned, ours: _Cells) -> bool:
    """By the labels that are a row's in both."""
    of_rows = [position for position in range(ours.depth) if position not in turned.columns]
    given, wanted = _picked(turned.cells, of_rows), _picked(ours, of_rows)
    return [row for row in given if row in wanted] == [row for row in wanted if row in given]
