"""Taking a call's arguments apart and putting them together again, whatever they are made of.

A path names a place in the arguments: `(1,)` is the second one, `(1, "*")` is each of its items, and
`(1, "*", 0)` is the first field of each item. An axis is a direction along which items can be deleted.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from .case import Case

Path = tuple[Any, ...]
EACH, KEYS = "*", "keys"
# Only this many items of a collection are read, so that a huge input costs no more than a large one.
MOST_READ = 300
_LONGEST_WORD = 12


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
        return [value for run in self.runs.get(path, ()) for value in run]


class Layout:
    """Learns from example calls which tuples and dicts are records, and which text is free text.

    Items can be deleted from a list of ages, but not from a (name, age) pair. Words can be deleted from a
    sentence, but letters not from an option such as "median".
    """

    def __init__(self, cases: Sequence[Case]) -> None:
        self._records: set[Path] = {()}
        self._free_text: set[Path] = set()
        self._learn_children((), [arguments(case) for case in cases])

    def survey(self, case: Case) -> Survey:
        found = Survey()
        self._survey((), arguments(case), found, {})
        return found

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
        return (
            [((*path, KEYS), key) for key in islice(value, MOST_READ)] + items if _is_dict(value) else items
        )

    def _survey(self, path: Path, value: Any, found: Survey, open_runs: dict[Path, list[Any]]) -> None:
        if is_table(value):
            found.sizes[Axis(path)].append(len(value))
            found.count += value.size
            head = value.iloc[:MOST_READ]
            for name, column in head.items() if value.ndim == 2 else [(EACH, head)]:
                found.runs[(*path, name)].append(column.tolist())
        elif isinstance(value, np.ndarray) and value.ndim:
            for number, size in enumerate(value.shape):
                found.sizes[Axis(path, number, value.ndim)].append(size)
            found.count += value.size
            if value.size:
                rows = np.asarray(value).reshape(-1, value.shape[-1])[:, :MOST_READ]
                found.runs[(*path, EACH)] += rows[: min(20, MOST_READ // rows.shape[1])].tolist()
        elif _is_container(value):
            if path not in self._records:
                found.sizes[Axis(path)].append(len(value))
                found.count += max(0, len(value) - MOST_READ)
                open_runs = {}
            for child_path, child in self._children(path, value):
                self._survey(child_path, child, found, open_runs)
        elif isinstance(value, str) and path in self._free_text:
            found.sizes[Axis(path)].append(len(value))
            found.texts[path] = value
            found.count += len(value)
        else:
            plain = value.item() if isinstance(value, np.ndarray | np.generic) else value
            if path not in open_runs:
                found.runs[path].append(open_runs.setdefault(path, []))
            open_runs[path].append(plain)
            found.count += 1
            if EACH not in path and KEYS not in path:
                found.singles[path] = plain

    def _rebuilt(self, path: Path, value: Any, change: Callable[[Path, Any], Any]) -> Any:
        value = change(path, value)
        if not _is_container(value):
            return value

        def child(name: Any, item: Any) -> Any:
            return self._rebuilt((*path, name), item, change)

        record = path in self._records
        if isinstance(value, dict):
            pairs = value.items()
            return dict((k, child(k, v)) if record else (child(KEYS, k), child(EACH, v)) for k, v in pairs)
        return _like(value, [child(i if record else EACH, item) for i, item in enumerate(value)])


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
    if not (isinstance(value, str) or _is_container(value)):
        return value
    items: Any = (
        list(value.items()) if isinstance(value, dict) else value if isinstance(value, str) else _items(value)
    )
    kept = [items[position] for position in keep if position < len(items)]
    return "".join(kept) if isinstance(value, str) else _like(value, kept)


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
    return value if isinstance(value, Number | str | date) and value == value else (None, repr(value))


def _is_dict(value: Any) -> bool:
    return type(value) is dict


def _is_container(value: Any) -> bool:
    return type(value) in (list, tuple, dict, set, frozenset) or (
        isinstance(value, tuple) and hasattr(value, "_make")
    )


def _items(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)  # a set's own order changes from run to run
    return value.values() if isinstance(value, dict) else value


def _like(value: Any, items: list[Any]) -> Any:
    return value._make(items) if hasattr(value, "_make") else type(value)(items)


def _are_records(values: list[Any]) -> bool:
    if not all(_is_container(value) and not isinstance(value, set | frozenset) for value in values):
        return False
    first = values[0]
    if hasattr(first, "_make"):
        return True
    if not 0 < len(first) <= 20 or any(len(value) != len(first) for value in values):
        return False
    mixed = len({float if is_number(item) else type(item) for item in _items(first)}) > 1
    if isinstance(first, dict):
        same_keys = all(_is_dict(value) and value.keys() == first.keys() for value in values)
        return same_keys and all(isinstance(key, str) for key in first) and (mixed or len(values) > 1)
    return mixed or (isinstance(first, tuple) and len(first) <= 4)


def _are_free_text(values: list[Any]) -> bool:
    if not all(isinstance(value, str) for value in values):
        return False
    distinct = len(set(values))
    return max(map(len, values)) > _LONGEST_WORD or (distinct >= 4 and 2 * distinct > len(values))
