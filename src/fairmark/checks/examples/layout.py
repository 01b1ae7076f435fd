"""Taking a call's arguments apart and putting them together again, whatever they are made of.

A path names a place in the arguments: `(1,)` is the second one, `(1, "*")` is each of its items, and
`(1, "*", 0)` is the first field of each item. An axis is a direction along which items can be deleted.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import chain, islice
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from .case import Case

Path = tuple[Any, ...]
EACH = "*"
KEYS = "keys"
# Only this many items of a collection are read, so that a huge input costs no more than a large one.
MOST_READ = 300
_MOST_ROWS_READ = 20
_MOST_FIELDS = 20  # of a record
_MOST_FIELDS_OF_ONE_TYPE = 4  # of a tuple that is still a record, such as a point
# Text is free if any of it is longer than a word, or if it has this many values and seldom repeats them.
_LONGEST_WORD = 12
_FEWEST_FREE_TEXTS = 4


class Axis(NamedTuple):
    path: Path
    number: int = 0
    of: int = 1  # how many axes the value has


@dataclass
class Survey:
    """What one call's arguments hold."""

    sizes: dict[Axis, list[int]] = field(default_factory=lambda: defaultdict(list))
    # The plain values at each path, with one list for each collection or row that holds some.
    runs: dict[Path, list[list[Any]]] = field(default_factory=lambda: defaultdict(list))
    singles: dict[Path, Any] = field(default_factory=dict)  # plain values that are in no collection
    texts: dict[Path, str] = field(default_factory=dict)
    count: int = 0  # of plain values, those not read included

    def values(self, path: Path) -> list[Any]:
        return list(chain.from_iterable(self.runs.get(path, ())))


class Layout:
    """Learns from example calls which tuples and dicts are records, and which text is free text.

    Items can be deleted from a list of ages, but not from a (name, age) pair. Words can be deleted from a
    sentence, but letters not from an option such as "median". What is learnt is two sets of paths, `_records`
    and `_free_text`. Each field of a record has a path of its own, whereas a collection's items share one.
    """

    def __init__(self, cases: Sequence[Case]) -> None:
        self._records: set[Path] = {()}
        self._free_text: set[Path] = set()
        self._learn_children((), [arguments(case) for case in cases])

    def survey(self, case: Case) -> Survey:
        survey = Survey()
        self._survey((), arguments(case), survey, {})
        return survey

    def rebuilt(self, case: Case, change: Callable[[Path, Any], Any]) -> Case:
        """A new case, with `change(path, value)` in place of each value, from the outside inwards."""
        changed = self._rebuilt((), arguments(case), change)
        args = tuple(changed[position] for position in range(len(case.args)))
        return Case(args, {name: changed[name] for name in case.kwargs})

    def _learn_children(self, path: Path, values: list[Any]) -> None:
        below = defaultdict(list)
        for value in values:
            for child_path, child in self._children(path, value):
                below[child_path].append(child)
        for child_path, children in below.items():
            if _are_records(children):
                self._records.add(child_path)
            if EACH not in child_path and KEYS not in child_path and _are_free_text(children):
                self._free_text.add(child_path)
            self._learn_children(child_path, children[:MOST_READ])

    def _children(self, path: Path, value: Any) -> Iterable[tuple[Path, Any]]:
        if not _is_container(value):
            return []
        if path in self._records:
            fields = value.items() if isinstance(value, dict) else enumerate(value)
            return [((*path, name), child) for name, child in fields]
        items = [((*path, EACH), item) for item in islice(_items(value), MOST_READ)]
        if type(value) is not dict:
            return items
        keys = [((*path, KEYS), key) for key in islice(value, MOST_READ)]
        return keys + items

    def _survey(self, path: Path, value: Any, survey: Survey, open_runs: dict[Path, list[Any]]) -> None:
        """Add a value to the survey. `open_runs` are the runs of the innermost collection around it."""
        if is_table(value):
            _survey_table(path, value, survey)
        elif isinstance(value, np.ndarray) and value.ndim:
            _survey_array(path, value, survey)
        elif _is_container(value):
            if path not in self._records:
                survey.sizes[Axis(path)].append(len(value))
                survey.count += max(0, len(value) - MOST_READ)
                open_runs = {}
            for child_path, child in self._children(path, value):
                self._survey(child_path, child, survey, open_runs)
        elif isinstance(value, str) and path in self._free_text:
            survey.sizes[Axis(path)].append(len(value))
            survey.texts[path] = value
            survey.count += len(value)
        else:
            plain = value.item() if isinstance(value, np.ndarray | np.generic) else value
            if path not in open_runs:
                open_runs[path] = []
                survey.runs[path].append(open_runs[path])
            open_runs[path].append(plain)
            survey.count += 1
            if EACH not in path and KEYS not in path:
                survey.singles[path] = plain

    def _rebuilt(self, path: Path, value: Any, change: Callable[[Path, Any], Any]) -> Any:
        value = change(path, value)
        if not _is_container(value):
            return value

        def child(name: Any, item: Any) -> Any:
            return self._rebuilt((*path, name), item, change)

        is_record = path in self._records
        if isinstance(value, dict):
            if is_record:
                return {key: child(key, item) for key, item in value.items()}
            return {child(KEYS, key): child(EACH, item) for key, item in value.items()}
        if is_record:
            return _like(value, [child(position, item) for position, item in enumerate(value)])
        return _like(value, [child(EACH, item) for item in value])


def _survey_table(path: Path, table: Any, survey: Survey) -> None:
    survey.sizes[Axis(path)].append(len(table))
    survey.count += table.size
    head = table.iloc[:MOST_READ]
    columns = head.items() if table.ndim == 2 else [(EACH, head)]
    for name, column in columns:
        survey.runs[(*path, name)].append(column.tolist())


def _survey_array(path: Path, array: Any, survey: Survey) -> None:
    for number, size in enumerate(array.shape):
        survey.sizes[Axis(path, number, array.ndim)].append(size)
    survey.count += array.size
    if array.size:
        rows = np.asarray(array).reshape(-1, array.shape[-1])[:, :MOST_READ]
        rows_read = min(_MOST_ROWS_READ, MOST_READ // rows.shape[1])
        survey.runs[(*path, EACH)] += rows[:rows_read].tolist()


def arguments(case: Case) -> dict[Any, Any]:
    """By position, or by keyword."""
    return {**dict(enumerate(case.args)), **case.kwargs}


def is_table(value: Any) -> bool:
    """A pandas table or series, told without importing pandas."""
    return hasattr(type(value), "iloc")


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def taken(value: Any, axis: Axis, keep: Sequence[int]) -> Any:
    """The value with only these positions along one axis."""
    if isinstance(value, np.ndarray):
        return value.take(keep, axis.number) if value.ndim == axis.of else value
    if is_table(value):
        rows = value.iloc[list(keep)]
        return rows.reset_index(drop=True) if type(value.index).__name__ == "RangeIndex" else rows
    if isinstance(value, str):
        return "".join(_picked(value, keep))
    if not _is_container(value):
        return value
    items = list(value.items()) if isinstance(value, dict) else _items(value)
    return _like(value, _picked(items, keep))


def _picked(items: Sequence[Any], positions: Sequence[int]) -> list[Any]:
    return [items[position] for position in positions if position < len(items)]


def identity(value: Any) -> Any:
    """Equal for inputs that a reader would call the same: a list and a tuple of the same items, 1 and 1.0."""
    if isinstance(value, Case):
        return tuple(map(identity, arguments(value).values()))
    if is_table(value):
        return identity(value.to_numpy())
    if isinstance(value, np.ndarray | np.generic):
        return identity(value.tolist())
    if _is_container(value):
        items = map(identity, value.items() if isinstance(value, dict) else value)
        return frozenset(items) if isinstance(value, dict | set | frozenset) else tuple(items)
    # NaN goes by its text, as it is not equal to itself.
    if isinstance(value, Number | str | date) and value == value:
        return value
    return None, repr(value)


def _is_container(value: Any) -> bool:
    if type(value) in (list, tuple, dict, set, frozenset):
        return True
    return isinstance(value, tuple) and hasattr(value, "_make")  # a named tuple


def _items(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)  # a set's own order changes from run to run
    return value.values() if isinstance(value, dict) else value


def _like(value: Any, items: list[Any]) -> Any:
    return value._make(items) if hasattr(value, "_make") else type(value)(items)


def _are_records(values: list[Any]) -> bool:
    """Whether the values at one path have fields, rather than items."""
    for value in values:
        if not _is_container(value) or isinstance(value, set | frozenset):
            return False
    first = values[0]
    if hasattr(first, "_make"):
        return True
    if not 0 < len(first) <= _MOST_FIELDS:
        return False
    if any(len(value) != len(first) for value in values):
        return False
    is_mixed = len(set(map(_field_type, _items(first)))) > 1
    if isinstance(first, dict):
        if not _share_named_keys(values):
            return False
        return is_mixed or len(values) > 1
    is_short_tuple = isinstance(first, tuple) and len(first) <= _MOST_FIELDS_OF_ONE_TYPE
    return is_mixed or is_short_tuple


def _field_type(item: Any) -> type:
    return float if is_number(item) else type(item)


def _share_named_keys(values: list[Any]) -> bool:
    """Whether all are dicts with the keys of the first, and those are strings."""
    keys = values[0].keys()
    for value in values:
        if type(value) is not dict or value.keys() != keys:
            return False
    return all(isinstance(key, str) for key in keys)


def _are_free_text(values: list[Any]) -> bool:
    if not all(isinstance(value, str) for value in values):
        return False
    if max(map(len, values)) > _LONGEST_WORD:
        return True
    distinct = len(set(values))
    return distinct >= _FEWEST_FREE_TEXTS and 2 * distinct > len(values)
