"""How a table or a series of any library differs from the solution's.

Column order, a categorical or nullable dtype, a default index and an index's name do not matter. Each side is
taken apart into `Line`s: its columns, and the levels of its index. Those are paired off, by name or, where
the form may differ, by the values that they hold. The pairs are then compared row by row.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..fault import Fault, Problem, Step, Way
from ..forms import OF_ORDER, Form, Leeway, forms_of_spare
from ..rows import row_orders
from ..show import show
from ..tolerance import Tolerance
from .columns import are_missing, comparable, comparable_pair, disagreements

_MOST_TRIES = 400  # of one column against another with a different name


class Line(NamedTuple):
    """A column, a level of the index, or the values of a series."""

    place: Step
    name: Any
    values: Any
    namesakes: int = 0  # how many columns before it have that name

    @property
    def key(self) -> Any:
        return self.name, self.namesakes


class Parts(NamedTuple):
    """A table or a series, taken apart."""

    index: Any  # a range, for Polars
    columns: list[Line]


@dataclass
class _Pair:
    """A line of the solution's, and the answer's partner for it."""

    column: Step
    given: Any
    wanted: Any


def parts_of_table(table: Any) -> Parts:
    seen: Counter[Any] = Counter()
    columns = []
    for name, column in table.items():
        if isinstance(name, float) and name != name:
            name = None
        elif not isinstance(name, Hashable):
            name = show(name)
        columns.append(Line(Step(Way.COLUMN, name), name, column, seen[name]))
        seen[name] += 1
    return Parts(_index_of(table), columns)


def parts_of_series(series: Any) -> Parts:
    return Parts(_index_of(series), [Line(Step(Way.VALUES), None, series)])


def is_labelled(index: Any) -> bool:
    """Whether an index means something. Row numbers do not, even those left by sorting or filtering."""
    if isinstance(index, range) or not len(index):
        return False
    is_named = any(name is not None for name in index.names)
    return is_named or index.dtype.kind not in "iu"


def names_clash(given: Any, wanted: Any) -> bool:
    """Whether both have a name, and not the same one. Right methods differ in which names they keep."""
    return given is not None and wanted is not None and show(given) != show(wanted)


def parts_fault(got: Parts, expected: Parts, labelled: bool, tolerance: Tolerance) -> Fault | None:
    """`labelled` says that the solution's index counts."""
    fault = _fault_as_laid_out(got, expected, labelled, tolerance)
    may_be_rearranged = fault and fault.problem not in (Problem.ROW_ORDER, Problem.COLUMN_DTYPE)
    if may_be_rearranged and is_rearranged(got, expected, labelled, tolerance):
        return None
    if fault and labelled and is_relabelled(got, expected, tolerance):
        return None
    is_of_layout = fault and fault.problem in (Problem.COLUMN_AS_INDEX, Problem.INDEX_AS_COLUMN)
    if is_of_layout and len(got.index) != len(expected.index):  # which is what costs the marks
        return Fault(Problem.COUNT, len(got.index), len(expected.index), noun="row")
    return fault


def is_relabelled(got: Parts, expected: Parts, tolerance: Tolerance) -> bool:
    """Whether the rows are right, under no labels or none of the solution's, as "2024-01" for a month."""
    if not tolerance.may_excuse(Form.LABELS):
        return False
    if len(expected.index) != len(got.index):
        return False
    if is_labelled(got.index) and not _are_of_another_kind(got.index, expected.index):
        return False
    if len(got.columns) != len(expected.columns):  # a spare one may hold the labels, in the wrong rows
        return False
    # Only its place shows which row is which.
    in_place = replace(tolerance.without(*OF_ORDER), order=True)
    is_wrong = _fault_as_laid_out(got, expected, False, in_place)
    if is_wrong and not is_rearranged(got, expected, False, in_place):
        return False
    return tolerance.excuses(Form.LABELS)


def _are_of_another_kind(theirs: Any, ours: Any) -> bool:
    if len(ours) == 1 and theirs.names == ours.names:  # one label that differs is more likely wrong
        return False
    try:
        return set(theirs).isdisjoint(ours)
    except TypeError:  # a label is a list, say
        return False


def _index_of(value: Any) -> Any:
    """Polars' rows have only their numbers."""
    return value.index if hasattr(value, "index") else range(len(value))


def levels_of(index: Any) -> list[Line]:
    if isinstance(index, range):
        return []
    return [
        Line(Step(Way.INDEX), name, index.get_level_values(level)) for level, name in enumerate(index.names)
    ]


def _fault_as_laid_out(got: Parts, expected: Parts, labelled: bool, tolerance: Tolerance) -> Fault | None:
    given = {line.key: line for line in got.columns}
    missing = [line.name for line in expected.columns if line.key not in given]
    wanted = {line.key for line in expected.columns}
    spare = [line.name for line in got.columns if line.key not in wanted]
    if missing or _levels_among(spare, expected.index) or not _excuses_spare(len(spare), expected, tolerance):
        return _columns_fault(got.index, expected.index, missing, spare)
    if len(got.index) != len(expected.index):
        return Fault(Problem.COUNT, len(got.index), len(expected.index), noun="row")

    partners = [(given[line.key], line) for line in expected.columns]
    if labelled:
        if fault := _index_fault(got.index, expected.index, tolerance):
            return fault
        partners = [*zip(levels_of(got.index), levels_of(expected.index), strict=True), *partners]
    if tolerance.exact_type:
        for theirs, ours in partners:
            if str(theirs.values.dtype) != str(ours.values.dtype):
                return Fault(Problem.COLUMN_DTYPE, theirs.values.dtype, ours.values.dtype, column=ours.place)
    pairs = _as_pairs(partners)
    if not labelled and tolerance.leeway and _is_plain_list(got, expected, pairs):
        tolerance = tolerance.without(*OF_ORDER)
    return _rows_fault(pairs, expected.index if labelled else None, tolerance)


def _is_plain_list(got: Parts, expected: Parts, pairs: list[_Pair]) -> bool:
    """A series of numbers under the same row numbers. No row has moved, and a wrong mask may only seem so."""
    is_series = [pair.column.way for pair in pairs] == [Way.VALUES]
    return is_series and pairs[0].wanted.dtype.kind in "biuf" and list(got.index) == list(expected.index)


def _excuses_spare(count: int, expected: Parts, tolerance: Tolerance) -> bool:
    if not count:
        return True
    return tolerance.excuses(*forms_of_spare(Form.SPARE_COLUMNS, count, len(expected.columns)))


def _columns_fault(theirs: Any, ours: Any, missing: list[Any], spare: list[Any]) -> Fault:
    """`theirs` and `ours` are the two indexes."""
    if moved := _levels_among(missing, theirs):
        return Fault(Problem.COLUMN_AS_INDEX, expected=moved)
    if moved := _levels_among(spare, ours):
        return Fault(Problem.INDEX_AS_COLUMN, expected=moved)
    return Fault(Problem.COLUMNS, spare, missing)


def _levels_among(names: list[Any], index: Any) -> list[Any]:
    levels = set(getattr(index, "names", ())) - {None}
    return [name for name in names if name in levels]


def _index_fault(theirs: Any, ours: Any, tolerance: Tolerance) -> Fault | None:
    if isinstance(theirs, range):
        return Fault(Problem.NO_INDEX)
    if theirs.nlevels != ours.nlevels:
        return Fault(Problem.COUNT, theirs.nlevels, ours.nlevels, noun="index level")
    if tolerance.exact_type and any(map(names_clash, theirs.names, ours.names)):
        return Fault(Problem.INDEX_NAMES, theirs.names, ours.names)
    return None


# Columns under other names, or in other places.


def is_rearranged(got: Parts, expected: Parts, labelled: bool, tolerance: Tolerance) -> bool:
    """Whether the answer has each of the solution's lines somewhere, and the tolerance excuses where."""
    if not (tolerance.may_excuse(Form.LAYOUT) or tolerance.may_excuse(Form.NAMES)):
        return False
    if len(got.index) != len(expected.index) or not len(expected.index):
        return False
    wanted = [*(levels_of(expected.index) if labelled else []), *expected.columns]
    offered = [*got.columns, *levels_of(got.index)]
    partners = _partners(offered, wanted, tolerance)
    if not partners:
        return False

    forms = set()
    for theirs, ours in partners:
        if (theirs.place.way is Way.INDEX) != (ours.place.way is Way.INDEX):
            forms.add(Form.LAYOUT)
        elif theirs.place.way is ours.place.way is Way.COLUMN and theirs.key != ours.key:
            forms.add(Form.NAMES)
    if labelled and _index_fault(got.index, expected.index, tolerance):
        forms.add(Form.LAYOUT)
    used = {id(theirs) for theirs, _ in partners}
    spare = [line for line in got.columns if id(line) not in used]
    if _rows_fault(_as_pairs(partners), None, tolerance):
        return False
    return tolerance.excuses(*forms) and _excuses_spare(len(spare), expected, tolerance)


def _partners(offered: list[Line], wanted: list[Line], tolerance: Tolerance) -> list[tuple[Line, Line]]:
    """For each wanted line, the one of its name, or else one with its values. Empty if one has neither."""
    ways = {line.key: line.place.way for line in wanted if line.name is not None}
    namesakes: dict[Any, Line] = {}
    for line in offered:
        # A column and a level of the index may share a name.
        if line.key in ways and (line.key not in namesakes or line.place.way is ways[line.key]):
            namesakes[line.key] = line
    free = [line for line in offered if namesakes.get(line.key) is not line]
    nameless = [line for line in wanted if line.key not in namesakes]
    if len(free) * len(nameless) > _MOST_TRIES:
        return []

    partners = []
    for line in wanted:
        partner = namesakes.get(line.key)
        if partner is None:
            partner = _holding(line, free, tolerance)
            free = [other for other in free if other is not partner]
        if partner is None:
            return []
        partners.append((partner, line))
    return partners


def _holding(line: Line, candidates: list[Line], tolerance: Tolerance) -> Line | None:
    """The likeliest that holds the same values: row for row, or else in any order."""
    in_its_place = sorted(candidates, key=lambda other: other.place.way is not line.place.way)
    leeway = Leeway(tolerance.leeway.allowed if tolerance.leeway else ())
    trial = replace(tolerance, leeway=leeway)
    pairs = _as_pairs([(other, line) for other in in_its_place])
    for other, pair in zip(in_its_place, pairs, strict=True):
        if not _first_wrong([pair], trial):
            return other
    for other, pair in zip(in_its_place, pairs, strict=True):
        if not _first_wrong(_sorted(pair, trial), trial):
            return other
    return None


def _sorted(pair: _Pair, tolerance: Tolerance) -> list[_Pair]:
    """Each side of one pair in order. For numbers, that is far quicker than lining rows up."""
    if {pair.given.dtype.kind, pair.wanted.dtype.kind} <= set("biuf"):
        import numpy as np

        return [_Pair(pair.column, np.sort(pair.given), np.sort(pair.wanted))]
    return _lined_up([pair], tolerance)


# Rows.


def _as_pairs(partners: list[tuple[Line, Line]]) -> list[_Pair]:
    return [_Pair(ours.place, *comparable_pair(theirs.values, ours.values)) for theirs, ours in partners]


class _Wrong(NamedTuple):
    position: int  # of the pair
    row: int


def _rows_fault(pairs: list[_Pair], labels: Any, tolerance: Tolerance) -> Fault | None:
    """`labels` is the solution's index, if that counts."""
    wrong = _first_wrong(pairs, tolerance)
    if wrong is None:
        return None
    theirs, ours = _orders(pairs, tolerance)
    lined_up = [_Pair(pair.column, pair.given[theirs], pair.wanted[ours]) for pair in pairs]
    still_wrong = _first_wrong(lined_up, tolerance)
    if still_wrong is None:
        return _order_fault(pairs, tolerance)
    if tolerance.any_order:
        return _missing_row(lined_up, tolerance)

    pair = pairs[wrong.position]
    given, wanted, row = pair.given[wrong.row], pair.wanted[wrong.row], wrong.row
    if labels is not None and still_wrong.position >= labels.nlevels:  # so each row has met its own label
        pair = lined_up[still_wrong.position]
        given, wanted = pair.given[still_wrong.row], pair.wanted[still_wrong.row]
        row = int(ours[still_wrong.row])
    if labels is not None and pair.column.way is not Way.INDEX:
        return Fault(Problem.CELL_BY_LABEL, given, wanted, column=pair.column, row=labels[row])
    return Fault(Problem.CELL_BY_NUMBER, given, wanted, column=pair.column, row=row)


def _order_fault(pairs: list[_Pair], tolerance: Tolerance) -> Fault | None:
    """For the right rows in another order."""
    if tolerance.any_order:
        return None
    among_ties = any(_is_sorted_alike(pair, tolerance) for pair in pairs)
    if tolerance.excuses(Form.TIED_ROWS if among_ties else Form.ROW_ORDER):
        return None
    return Fault(Problem.ROW_ORDER)


def _is_sorted_alike(pair: _Pair, tolerance: Tolerance) -> bool:
    """Whether both are sorted by this column, so that only rows which tie in it can have moved."""
    return is_sorted(pair.wanted) and not _first_wrong([pair], tolerance)


def is_sorted(column: Any) -> bool:
    """Up or down, and not all equal. Missing values are passed over."""
    values = column if hasattr(column, "flat") else comparable(column)
    values = values[~are_missing(values)]
    try:
        rises = (values[1:] > values[:-1]).any()
        falls = (values[1:] < values[:-1]).any()
    except (TypeError, ValueError):  # they have no order
        return False
    return bool(rises != falls)


def _orders(pairs: list[_Pair], tolerance: Tolerance) -> tuple[Any, Any]:
    return row_orders([pair.given for pair in pairs], [pair.wanted for pair in pairs], tolerance)


def _lined_up(pairs: list[_Pair], tolerance: Tolerance) -> list[_Pair]:
    """With the rows of each side in an order that brings agreeing ones level."""
    theirs, ours = _orders(pairs, tolerance)
    return [_Pair(pair.column, pair.given[theirs], pair.wanted[ours]) for pair in pairs]


def _disagreements(pair: _Pair, tolerance: Tolerance) -> Any:
    if pair.column.way is Way.INDEX and pair.wanted.dtype.kind in "iu":  # the year 2020 is not nearly 2021
        tolerance = Tolerance()
    return disagreements(pair.given, pair.wanted, tolerance)


def _first_wrong(pairs: list[_Pair], tolerance: Tolerance) -> _Wrong | None:
    for position, pair in enumerate(pairs):
        wrong = _disagreements(pair, tolerance)
        if wrong.any():
            return _Wrong(position, int(wrong.argmax()))
    return None


def _missing_row(pairs: list[_Pair], tolerance: Tolerance) -> Fault:
    """Both sides are sorted, so at the first row where they part, one holds a row that the other lacks."""
    wrong = [_disagreements(pair, tolerance) for pair in pairs]
    row = min(int(rows.argmax()) for rows in wrong if rows.any())
    given = [pair.given[row] for pair in pairs]
    wanted = [pair.wanted[row] for pair in pairs]
    return Fault(Problem.ROWS, given, wanted, columns=[pair.column for pair in pairs])
