"""What kind of wrong an answer is, with no list of mistakes. Each sentence states only what was seen.

`kind_of_results` tries relations between wrong results and right ones, such as being reversed. A relation
gives the end of a sentence if it holds for every pair, and may raise if it does not suit the values.
`kind_of_input` says what the failing inputs share.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import IntEnum
from fractions import Fraction
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ..remote.handles import is_handle
from ..values import compare
from ..values.compare import difference
from ..values.tolerance import Tolerance
from .allowed import Allowed, Trait, name_of
from .case import Case, Trial
from .layout import Axis, is_table

Pair = tuple[Any, Any]  # a result, and the right one


# A pattern among the failures is mentioned only if luck would give it less often than this.
_BY_CHANCE = 0.05
_MOST_PARTS = 4  # in a tuple whose parts are looked at one by one
_MOST_TRAITS = 12  # that are tried as the cause, singly and in pairs


def kind_of_result(got: Any, expected: Any, tolerance: Tolerance | None = None) -> str:
    """A sentence on how one wrong value is related to the right one, or ""."""
    return kind_of_results([(got, expected)], tolerance or Tolerance())


def kind_of_results(pairs: Sequence[Pair], tolerance: Tolerance, subject: str = "It") -> str:
    """The same, for a relation that holds in every one of these wrong results."""
    if not pairs:
        return ""
    if any(is_handle(got) for got, _ in pairs):  # its process may have ended, so it cannot be asked anything
        return ""
    for relation in (_transposed, _reversed, _one_item_off, _off_by_one, _multiple):
        with suppress(TypeError, ValueError, OverflowError), np.errstate(all="ignore"):
            if sentence := relation(pairs, tolerance):
                return f"{subject} {sentence}."
    return _kind_of_one_part(pairs, tolerance)


def _kind_of_one_part(pairs: Sequence[Pair], tolerance: Tolerance) -> str:
    """Of several results in a tuple, often just one is wrong."""
    values = [value for pair in pairs for value in pair]
    if not all(isinstance(value, tuple) for value in values):
        return ""
    sizes = set(map(len, values))
    size = min(sizes)
    if len(sizes) > 1 or size > _MOST_PARTS:
        return ""
    for position in range(size):
        parts = [(got[position], expected[position]) for got, expected in pairs]
        wrong = [part for part in parts if difference(*part, tolerance)]
        if sentence := kind_of_results(wrong, tolerance, f"Part {position + 1}"):
            return sentence
    return ""


def _all_agree(pairs: Iterable[Pair], tolerance: Tolerance) -> bool:
    return not any(difference(got, expected, tolerance) for got, expected in pairs)


def _transposed(pairs: Sequence[Pair], tolerance: Tolerance) -> str:
    # Making an array of a value can be enough to make it agree, with no turning.
    for got, expected in pairs:
        if not is_table(got) and not difference(_numbers(got), expected, tolerance):
            return ""
    undone = ((_turned(got), expected) for got, expected in pairs)
    return "is the right result, transposed" if _all_agree(undone, tolerance) else ""


def _turned(value: Any) -> Any:
    return value.T if is_table(value) else np.transpose(_numbers(value))


def _reversed(pairs: Sequence[Pair], tolerance: Tolerance) -> str:
    undone = ((_backwards(got), expected) for got, expected in pairs)
    return "is the right result, in reverse order" if _all_agree(undone, tolerance) else ""


def _backwards(value: Any) -> Any:
    if is_table(value):
        return value.iloc[::-1].reset_index(drop=type(value.index).__name__ == "RangeIndex")
    if isinstance(value, np.ndarray):
        return np.flip(value)
    return _sequence(value)[::-1]


def _one_item_off(pairs: Sequence[Pair], tolerance: Tolerance) -> str:
    pairs = [(_sequence(got), _sequence(expected)) for got, expected in pairs]
    extra = {len(got) - len(expected) for got, expected in pairs}
    has_items = any(len(got) for got, _ in pairs)
    for end, rest in (("last", slice(-1)), ("first", slice(1, None))):
        if extra == {-1} and has_items:
            trimmed = ((got, expected[rest]) for got, expected in pairs)
            if _all_agree(trimmed, tolerance):
                return f"is off by one: the {end} item is missing"
        elif extra == {1}:
            trimmed = ((got[rest], expected) for got, expected in pairs)
            if _all_agree(trimmed, tolerance):
                return f"is off by one: the {end} item should not be there"
    return ""


def _off_by_one(pairs: Sequence[Pair], _: Tolerance) -> str:
    if any(_numbers(value).dtype == bool for pair in pairs for value in pair):
        return ""
    got, expected = _side_by_side(pairs)
    for gap, word in ((1, "large"), (-1, "small")):
        if got.size and np.allclose(got - expected, gap, rtol=0):
            return f"is off by one: too {word}"
    return ""


def _multiple(pairs: Sequence[Pair], _: Tolerance) -> str:
    got, expected = _side_by_side(pairs)
    # Any one number is some multiple of any other, so it takes two to show a pattern.
    if len(np.unique(np.abs(expected[expected != 0]).round(9))) < 2:
        return ""
    largest = np.argmax(np.abs(expected))
    factor = float(got[largest] / expected[largest])
    if not factor or abs(factor - 1) < 1e-3 or not np.allclose(got, factor * expected, rtol=1e-5, atol=1e-12):
        return ""
    if math.isclose(factor, -1, rel_tol=1e-5):
        return "is the right result times -1: the sign is flipped"
    simple = Fraction(factor).limit_denominator(1000)
    if math.isclose(simple, factor, rel_tol=1e-9):
        return f"is the right result times {simple}"
    return f"is the right result times {factor:.5g}"


def _sequence(value: Any) -> Any:
    if not isinstance(value, list | tuple | str | np.ndarray):
        raise TypeError("not a sequence")
    return value


def _numbers(value: Any) -> np.ndarray:
    if (array := compare.numeric(value)) is None:
        raise TypeError("not numbers")
    return array


def _side_by_side(pairs: Sequence[Pair]) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of all the wrong results in one row, and those of the right results in another."""
    given, wanted = [], []
    for got, expected in pairs:
        theirs = _numbers(got).squeeze()
        ours = _numbers(expected).squeeze()
        if theirs.shape != ours.shape or "c" in (theirs.dtype.kind, ours.dtype.kind):
            raise ValueError("not comparable")
        given.append(theirs.ravel())
        wanted.append(ours.ravel())
    return np.concatenate(given).astype(float), np.concatenate(wanted).astype(float)


class _Rank(IntEnum):
    """Causes of failure, the likeliest first."""

    EMPTY = 0
    OBLONG = 1
    TIE = 2
    SHORT = 3
    NEGATIVE = 4


class _Cause(NamedTuple):
    rank: _Rank
    clause: str  # completes "it fails only when ..."

    @property
    def is_usual(self) -> bool:
        return self.rank <= _Rank.TIE


def kind_of_input(
    drawn: Sequence[Trial], derived: Sequence[Trial], allowed: Allowed, parameters: Sequence[str]
) -> str:
    """What the failing inputs share. `derived` ones were made from a failure, so are no evidence for it."""
    failing = [allowed.traits(trial.case) for trial in drawn if trial.fault]
    passing = [allowed.traits(trial.case) for trial in drawn if not trial.fault]
    if not failing or not passing:
        return ""
    every_failure = failing + [allowed.traits(trial.case) for trial in derived if trial.fault]
    causes = {}
    for trait in set().union(*failing):
        cause = _as_cause(trait, drawn[0].case, parameters)
        if cause and any(_could_avoid(trait, present) for present in passing):
            causes[trait] = cause
    traits = sorted(causes, key=lambda trait: (causes[trait], repr(trait)))[:_MOST_TRAITS]

    for chosen in [*combinations(traits, 1), *combinations(traits, 2)]:
        if not all(present.intersection(chosen) for present in every_failure):
            continue
        spared = len([present for present in passing if present.intersection(chosen)])
        # The chance that failures which fell at random would all fall on inputs with these traits.
        chance = math.comb(len(failing) + spared, len(failing)) / math.comb(len(drawn), len(failing))
        are_usual = all(causes[trait].is_usual for trait in chosen)
        is_evident = are_usual and not spared
        is_significant = len(chosen) == 1 and chance <= _BY_CHANCE
        if is_evident or is_significant:
            when = ", or ".join(dict.fromkeys(causes[trait].clause for trait in chosen))
            return f"Of the inputs tried, it fails only when {when}."
    return ""


def _could_avoid(trait: Trait, present: set[Trait]) -> bool:
    """Whether an input with these traits does without one in earnest. A single number is square, say."""
    kind, *axes = trait
    if kind == "oblong" and any(("size", axis, 1) in present for axis in axes):
        return False
    return trait not in present


def _as_cause(trait: Trait, case: Case, parameters: Sequence[str]) -> _Cause | None:
    """None for a trait that is not worth saying."""
    kind, place, *more = trait
    path = place.path if isinstance(place, Axis) else place
    name = name_of(path, case, parameters)
    is_whole_argument = len(path) == 1
    if kind == "size" and more == [0]:
        subject = name if is_whole_argument else f"part of {name}"
        return _Cause(_Rank.EMPTY, f"{subject} is empty")
    if kind == "oblong" and place.number + 1 == more[0].number:
        axes = f" (its axes {place.number} and {more[0].number} differ in length)" if place.of > 2 else ""
        return _Cause(_Rank.OBLONG, f"{name} is not square{axes}")
    if kind in ("among", "repeats") and any(map(is_table, [*case.args, *case.kwargs.values()])):
        return None  # nearly any table holds equal values, so they are seldom the cause
    if kind == "among":
        other = name_of(more[0], case, parameters)
        return _Cause(_Rank.TIE, f"there is a tie: {name} equals a value in {other}")
    if kind == "repeats":
        return _Cause(_Rank.TIE, f"there is a tie: {name} holds equal values")
    if kind == "size" and place.of == 1 and is_whole_argument:
        return _Cause(_Rank.SHORT, f"{name} has fewer than two items")
    if kind == "negative":
        return _Cause(_Rank.NEGATIVE, f"there is a negative number in {name}")
    return None
