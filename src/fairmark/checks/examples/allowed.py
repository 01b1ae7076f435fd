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
from itertools import combinations, islice, pairwise, permutations
from typing import Any

from .case import Case
from .layout import MOST_READ, Axis, Layout, Path, Survey, arguments, identity, is_number

Trait = tuple[Any, ...]

# Traits that relate two places are looked for among this many, as their number grows with its square.
_MOST_RELATED = 12
# A size that never varies may be part of the task: pairs, colour channels, months. A large one rarely is.
_FIXED_IF_SEEN_ONCE = 4
_FIXED_IF_SEEN_OFTEN = 32
_OFTEN = 3
_MOST_CHARACTERS = 10 * MOST_READ
_ROUNDING_IN_TOTAL = 1e-9


class Allowed:
    """Call it with a case, to learn whether that is allowed.

    A case must keep the sizes in `fixed`, and show only traits that are in `seen`. A trait is a tuple of its
    name and the paths or axes that show it, such as `("negative", path)` or `("shorter", axis, other)`.
    It remembers what it works out of the `known` cases, so share one between students where you can.
    """

    def __init__(self, known: Sequence[Case]) -> None:
        self.known = list(known)
        self.layout = Layout(self.known)
        self._surveys = {id(case): self.layout.survey(case) for case in self.known}
        self._traits: dict[int, set[Trait]] = {}
        self._identities: dict[int, Any] = {}

    def __call__(self, case: Case) -> bool:
        survey = self.survey(case)
        for axis, sizes in survey.sizes.items():
            if axis in self.fixed and set(sizes) != {self.fixed[axis]}:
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
        """The sizes that seem to be part of the task."""
        all_sizes: dict[Axis, list[int]] = {}
        for survey in self._surveys.values():
            for axis, sizes in survey.sizes.items():
                all_sizes.setdefault(axis, []).extend(sizes)
        fixed = {}
        for axis, sizes in all_sizes.items():
            largest = _FIXED_IF_SEEN_OFTEN if len(sizes) >= _OFTEN else _FIXED_IF_SEEN_ONCE
            if len(set(sizes)) == 1 and sizes[0] <= largest:
                fixed[axis] = sizes[0]
        return fixed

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
        """The lowest and the highest number that the author used at each path."""
        ranges = {}
        for path, pool in self.pools.items():
            if numbers := _ordered_numbers(pool):
                ranges[path] = (min(numbers), max(numbers))
        return ranges

    def within_range(self, case: Case) -> bool:
        survey = self.survey(case)
        for path, (low, high) in self.ranges.items():
            if not all(low <= number <= high for number in _ordered_numbers(survey.values(path))):
                return False
        return True


def name_of(path: Path, case: Case, parameters: Sequence[str]) -> str:
    """The argument that a path lies in, for a sentence."""
    place = path[0]
    if isinstance(place, str):
        return f"`{place}`"
    if place < len(parameters):
        return f"`{parameters[place]}`"
    if len(arguments(case)) == 1:
        return "the input"
    return f"argument {place + 1}"


def _ordered_numbers(values: list[Any]) -> list[Any]:
    """The numbers among some values, apart from NaN."""
    return [value for value in values if is_number(value) and value == value]


def _traits(survey: Survey) -> Iterator[Trait]:
    for axis, sizes in survey.sizes.items():
        for least in (0, 1):
            if min(sizes) <= least:
                yield "size", axis, least
        if len(set(sizes)) > 1:
            yield "ragged", axis
    for path, runs in survey.runs.items():
        for run in runs:
            for trait in _run_traits(run):
                yield trait, path
    for path, text in survey.texts.items():
        # Which kinds of character follow which: this keeps much of a format, such as single spaces.
        for pair in pairwise([None, *_character_kinds(text), None]):
            yield "follows", path, pair
    yield from _relations(survey)


def _character_kinds(text: str) -> str:
    """For example, "Aaaa 00" for "Room 12"."""
    kinds = re.sub("[a-z]", "a", text[:_MOST_CHARACTERS])
    kinds = re.sub("[A-Z]", "A", kinds)
    return re.sub("[0-9]", "0", kinds)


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
        yield from _number_traits(numbers, len(run))


def _number_traits(numbers: list[Any], run_length: int) -> list[str]:
    low, high = min(numbers), max(numbers)
    are_fractions = isinstance(high, float)
    traits = []
    if low < 0:
        traits.append("negative")
    if high > 0:
        traits.append("positive")
    if 0 in numbers:
        traits.append("zero")
    if high > 1 or low < -1:
        traits.append("beyond one")
    if are_fractions and high == 1:
        traits.append("ends at one")
    if are_fractions and abs(sum(numbers) - 1) > _ROUNDING_IN_TOTAL:
        traits.append("total not one")
    if run_length > 1 and low == high:
        traits.append("all equal")
    if not are_fractions and high - low >= run_length:
        traits.append("gaps")
    return traits


def _relations(survey: Survey) -> Iterator[Trait]:
    """The traits that relate two places."""
    sizes = {axis: max(survey.sizes[axis]) for axis in islice(survey.sizes, _MOST_RELATED)}
    yield from _between_sizes(sizes)
    places = {path: survey.values(path) for path in islice(survey.runs, _MOST_RELATED)}
    yield from _between_whole_numbers_and_sizes(survey, places, sizes)
    yield from _between_single_numbers(survey)
    yield from _between_sets_of_values(survey, places)


def _between_sizes(sizes: dict[Axis, int]) -> Iterator[Trait]:
    for one, other in permutations(sizes, 2):
        if sizes[one] < sizes[other]:
            yield "shorter", one, other
    for one, other in combinations(sizes, 2):
        if one.path == other.path and sizes[one] != sizes[other]:
            yield "oblong", one, other


def _between_whole_numbers_and_sizes(
    survey: Survey, places: dict[Path, list[Any]], sizes: dict[Axis, int]
) -> Iterator[Trait]:
    """Whole numbers could be indices or counts."""
    for path, values in places.items():
        if set(map(type, values)) != {int}:
            continue
        is_single = path in survey.singles
        for axis, size in sizes.items():
            highest = max(values)
            # Numbers that all fall far short of a size are not taken for its indices.
            is_unrelated = not is_single and 4 * highest < size - 8
            if highest > size or is_unrelated:
                yield "exceeds", path, axis
            if highest >= size or is_unrelated:
                yield "reaches", path, axis
            if is_single and values[0] < size:
                yield "below", path, axis


def _between_single_numbers(survey: Survey) -> Iterator[Trait]:
    numbers = [(path, value) for path, value in survey.singles.items() if is_number(value)]
    for (path, value), (other_path, other_value) in permutations(numbers[:_MOST_RELATED], 2):
        if type(value) is not type(other_value):
            continue
        if value < other_value:
            yield "less", path, other_path
        if value <= other_value:
            yield "at most", path, other_path


def _between_sets_of_values(survey: Survey, places: dict[Path, list[Any]]) -> Iterator[Trait]:
    sets = {path: set(map(identity, values)) for path, values in places.items()}
    for path, other_path in permutations(sets, 2):
        if other_path in survey.singles:
            continue
        if not sets[path] <= sets[other_path]:
            yield "outside", path, other_path
        if path in survey.singles and sets[path] & sets[other_path]:
            yield "among", path, other_path
