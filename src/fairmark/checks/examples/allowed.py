"""What inputs an exercise allows, judged by the inputs that its author wrote.

Each input shows some traits: an empty list, a value out of order, a repeat, a negative number, an index past
the end. A new input is allowed if it shows no trait that the author's inputs never do. So if they are all
sorted, or distinct, or of equal lengths, it is too.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations, pairwise, permutations
from typing import Any

from .case import Case
from .layout import MOST_READ, Axis, Layout, Path, Survey, arguments, identity, is_number

Trait = tuple[Any, ...]

# Traits that relate two places are looked for among this many, as their number grows with its square.
_MOST_RELATED = 12
# A size that never varies may be part of the task: pairs, colour channels, months. A large one rarely is.
_FIXED_IF_SEEN_ONCE, _FIXED_IF_SEEN_OFTEN = 4, 32


class Allowed:
    """It remembers what it works out, so share one between students where you can."""

    def __init__(self, known: Sequence[Case]) -> None:
        self.known = list(known)
        self.layout = Layout(self.known)
        self._surveys = {id(case): self.layout.survey(case) for case in self.known}
        self._traits: dict[int, set[Trait]] = {}
        self._identities: dict[int, Any] = {}

    def __call__(self, case: Case) -> bool:
        survey = self.survey(case)
        if any(size != self.fixed.get(axis, size) for axis, sizes in survey.sizes.items() for size in sizes):
            return False
        return self.seen.issuperset(_traits(survey))

    def survey(self, case: Case) -> Survey:
        return self._surveys.get(id(case)) or self.layout.survey(case)

    def traits(self, case: Case) -> set[Trait]:
        if id(case) not in self._surveys:
            return set(_traits(self.survey(case)))
        if id(case) not in self._traits:
            self._traits[id(case)] = set(_traits(self.survey(case)))
        return self._traits[id(case)]

    def identity(self, case: Case) -> Any:
        """As `layout.identity`, and remembered for a known case."""
        if id(case) not in self._surveys:
            return identity(case)
        if id(case) not in self._identities:
            self._identities[id(case)] = identity(case)
        return self._identities[id(case)]

    def linked(self, one: Axis, other: Axis) -> bool:
        """Whether two sizes are always equal, like the lengths of data and labels."""
        return not {("shorter", one, other), ("shorter", other, one)} & self.seen

    def counts(self, path: Path, axis: Axis) -> bool:
        """Whether the number at `path` is always the size of `axis`."""
        return not {("exceeds", path, axis), ("below", path, axis)} & self.seen

    @cached_property
    def seen(self) -> set[Trait]:
        return set().union(*map(self.traits, self.known))

    @cached_property
    def fixed(self) -> dict[Axis, int]:
        sizes: dict[Axis, list[int]] = {}
        for survey in self._surveys.values():
            for axis, found in survey.sizes.items():
                sizes.setdefault(axis, []).extend(found)
        return {
            axis: found[0]
            for axis, found in sizes.items()
            if len(set(found)) == 1
            and found[0] <= (_FIXED_IF_SEEN_OFTEN if len(found) >= 3 else _FIXED_IF_SEEN_ONCE)
        }

    @cached_property
    def pools(self) -> dict[Path, list[Any]]:
        """The plain values that the author used at each path. For free text, the characters."""
        pools: dict[Path, dict[Any, Any]] = {}
        for survey in self._surveys.values():
            for path in [*survey.runs, *survey.texts]:
                values = survey.values(path) or survey.texts.get(path, "")[:MOST_READ]
                pools.setdefault(path, {}).update((identity(value), value) for value in values)
        return {path: list(pool.values()) for path, pool in pools.items()}

    @cached_property
    def ranges(self) -> dict[Path, tuple[float, float]]:
        numbers = {path: [v for v in pool if is_number(v) and v == v] for path, pool in self.pools.items()}
        return {path: (min(found), max(found)) for path, found in numbers.items() if found}

    def within_range(self, case: Case) -> bool:
        survey = self.survey(case)
        return all(
            low <= value <= high
            for path, (low, high) in self.ranges.items()
            for value in survey.values(path)
            if is_number(value) and value == value
        )


def name_of(path: Path, case: Case, parameters: Sequence[str]) -> str:
    """The argument that a path lies in, for a sentence."""
    place = path[0]
    if isinstance(place, str) or place < len(parameters):
        return f"`{place if isinstance(place, str) else parameters[place]}`"
    return "the input" if len(arguments(case)) == 1 else f"argument {place + 1}"


def _traits(survey: Survey) -> Iterator[Trait]:
    for axis, sizes in survey.sizes.items():
        yield from (("size", axis, least) for least in (0, 1) if min(sizes) <= least)
        if len(set(sizes)) > 1:
            yield "ragged", axis
    for path, runs in survey.runs.items():
        for run in runs:
            yield from ((trait, path) for trait in _run_traits(run))
    for path, text in survey.texts.items():
        # Which kinds of character follow which: this keeps much of a format, such as single spaces.
        kinds = re.sub("[0-9]", "0", re.sub("[A-Z]", "A", re.sub("[a-z]", "a", text[: 10 * MOST_READ])))
        yield from (("follows", path, pair) for pair in pairwise([None, *kinds, None]))
    yield from _relations(survey)


def _run_traits(run: list[Any]) -> Iterator[str]:
    yield from {type(value).__name__ for value in run}
    with suppress(TypeError, ValueError):  # values that cannot be ordered or hashed have no such traits
        if len(set(run)) < len(run):
            yield "repeats"
        if any(first < second for first, second in pairwise(run)):
            yield "rises"
        if any(first > second for first, second in pairwise(run)):
            yield "falls"
    if numbers := [value for value in run if is_number(value)]:
        low, high = min(numbers), max(numbers)
        fractions = isinstance(high, float)
        tests = {
            "negative": low < 0,
            "positive": high > 0,
            "zero": 0 in numbers,
            "beyond one": high > 1 or low < -1,
            "ends at one": fractions and high == 1,
            "total not one": fractions and abs(sum(numbers) - 1) > 1e-9,
            "all equal": len(run) > 1 and low == high,
            "gaps": not fractions and high - low >= len(run),
        }
        yield from (trait for trait, shown in tests.items() if shown)


def _relations(survey: Survey) -> Iterator[Trait]:
    sizes = [(axis, max(found)) for axis, found in survey.sizes.items()][:_MOST_RELATED]
    for (one, size), (other, other_size) in permutations(sizes, 2):
        if size < other_size:
            yield "shorter", one, other
    for (one, size), (other, other_size) in combinations(sizes, 2):
        if one.path == other.path and size != other_size:
            yield "oblong", one, other

    places = {path: survey.values(path) for path in list(survey.runs)[:_MOST_RELATED]}
    for path, values in places.items():
        if all(type(value) is int for value in values):  # they could be indices or counts
            for axis, size in sizes:
                unrelated = path not in survey.singles and 4 * max(values) < size - 8
                tests = {
                    "exceeds": max(values) > size or unrelated,
                    "reaches": max(values) >= size or unrelated,
                }
                tests["below"] = path in survey.singles and values[0] < size
                yield from ((trait, path, axis) for trait, shown in tests.items() if shown)

    numbers = [(path, value) for path, value in survey.singles.items() if is_number(value)][:_MOST_RELATED]
    for (path, value), (other_path, other_value) in permutations(numbers, 2):
        if type(value) is type(other_value) and value <= other_value:
            yield "less" if value < other_value else "at most", path, other_path
            yield "at most", path, other_path

    sets = {path: set(map(identity, values)) for path, values in places.items()}
    for path, other_path in permutations(sets, 2):
        if other_path not in survey.singles:
            if not sets[path] <= sets[other_path]:
                yield "outside", path, other_path
            if path in survey.singles and sets[path] & sets[other_path]:
                yield "among", path, other_path
