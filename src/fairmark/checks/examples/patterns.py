"""What kind of wrong an answer is, with no list of mistakes. Each sentence states only what was seen."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ..remote.handles import is_handle
from ..values import compare
from ..values.compare import difference
from ..values.tolerance import Tolerance
from .allowed import Allowed, Trait, name_of
from .case import Case, Trial
from .layout import Axis, arguments, is_table

Pair = tuple[Any, Any]  # a result, and the right one


# A pattern among the failures is mentioned only if luck would give it less often than this.
_BY_CHANCE = 0.05


def kind_of_result(got: Any, expected: Any, tolerance: Tolerance | None = None) -> str:
    """A sentence on how one wrong value is related to the right one, or ""."""
    return kind_of_results([(got, expected)], tolerance or Tolerance())


def kind_of_results(pairs: Sequence[Pair], tolerance: Tolerance, subject: str = "It") -> str:
    """The same, for a relation that holds in every one of these wrong results."""
    if any(is_handle(got) for got, _ in pairs):  # its process may have ended, so it cannot be asked anything
        return ""
    for relation in (_transposed, _reversed, _one_item_off, _off_by_one, _multiple):
        with suppress(TypeError, ValueError, OverflowError), np.errstate(all="ignore"):
            if pairs and (sentence := relation(pairs, tolerance)):
                return f"{subject} {sentence}."
    # Of several results in a tuple, often just one is wrong.
    sizes = {len(value) if isinstance(value, tuple) else 0 for pair in pairs for value in pair}
    for position in range(min(sizes) if len(sizes) == 1 and min(sizes) <= 4 else 0):
        parts = [(got[position], expected[position]) for got, expected in pairs]
        wrong = [part for part in parts if difference(*part, tolerance)]
        if sentence := kind_of_results(wrong, tolerance, f"Part {position + 1}"):
            return sentence
    return ""


def _transposed(pairs: Sequence[Pair], tolerance: Tolerance) -> str:
    def turned(value: Any) -> Any:
        return value.T if is_table(value) else np.transpose(_numbers(value))

    # Making an array of a value can be enough to make it agree, with no turning.
    if any(
        not is_table(got) and not difference(_numbers(got), expected, tolerance) for got, expected in pairs
    ):
        return ""
    return _if_all(pairs, tolerance, turned, "is the right result, transposed")


def _reversed(pairs: Sequence[Pair], tolerance: Tolerance) -> str:
    def backwards(value: Any) -> Any:
        if is_table(value):
            return value.iloc[::-1].reset_index(drop=type(value.index).__name__ == "RangeIndex")
        return np.flip(value) if isinstance(value, np.ndarray) else _sequence(value)[::-1]

    return _if_all(pairs, tolerance, backwards, "is the right result, in reverse order")


def _if_all(pairs: Sequence[Pair], tolerance: Tolerance, undo: Callable[[Any], Any], sentence: str) -> str:
    return "" if any(difference(undo(got), expected, tolerance) for got, expected in pairs) else sentence


def _one_item_off(pairs: Sequence[Pair], tolerance: Tolerance) -> str:
    pairs = [(_sequence(got), _sequence(expected)) for got, expected in pairs]
    extra = {len(got) - len(expected) for got, expected in pairs}
    for end, rest in (("last", slice(-1)), ("first", slice(1, None))):
        if extra == {-1} and any(len(got) for got, _ in pairs):
            if not any(difference(got, expected[rest], tolerance) for got, expected in pairs):
                return f"is off by one: the {end} item is missing"
        elif extra == {1} and not any(difference(got[rest], expected, tolerance) for got, expected in pairs):
            return f"is off by one: the {end} item should not be there"
    return ""


def _off_by_one(pairs: Sequence[Pair], _: Tolerance) -> str:
    if any(
        compare.numeric(value) is None or _numbers(value).dtype == bool for pair in pairs for value in pair
    ):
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
    is_simple = math.isclose(simple, factor, rel_tol=1e-9)
    return f"is the right result times {simple if is_simple else format(factor, '.5g')}"


def _sequence(value: Any) -> Any:
    if not isinstance(value, list | tuple | str | np.ndarray):
        raise TypeError("not a sequence")
    return value


def _numbers(value: Any) -> np.ndarray:
    if (array := compare.numeric(value)) is None:
        raise TypeError("not numbers")
    return array


def _side_by_side(pairs: Sequence[Pair]) -> tuple[np.ndarray, np.ndarray]:
    arrays = [[_numbers(value).squeeze() for value in pair] for pair in pairs]
    if any(
        got.shape != expected.shape or "c" in got.dtype.kind + expected.dtype.kind for got, expected in arrays
    ):
        raise ValueError("not comparable")
    got, expected = (
        np.concatenate([a.ravel() for a in side]).astype(float) for side in zip(*arrays, strict=True)
    )
    return got, expected


class _Layout(NamedTuple):
    """Another way to lay out an array that has this many axes."""

    axes: int
    change: Callable[[np.ndarray], np.ndarray | None]  # None for an array that it does not suit
    words: str


_TRANSPOSED = _Layout(2, lambda array: array.T, "transposed")
_LAYOUTS = [
    _Layout(1, lambda array: array[None, :], "a row, of shape (1, n)"),
    _Layout(2, lambda array: array.ravel() if 1 in array.shape else None, "flat, of shape (n,)"),
    _TRANSPOSED,
    _Layout(1, lambda array: array[:, None], "a column, of shape (n, 1)"),
]


class Reshaping(NamedTuple):
    apply: Callable[[Case], Case]
    transposes: bool  # so that the result may come out transposed too
    sentence: str  # to say if the answer is then right


def reshapings(case: Case, parameters: Sequence[str]) -> list[Reshaping]:
    """Ways to lay the arrays out differently: first all of them at once, and then one at a time."""
    together, singly = [], []
    for layout in _LAYOUTS:
        places = [place for place, value in arguments(case).items() if _laid_out(value, layout) is not None]
        if places:
            together.append(_reshaping(layout, places, case, parameters))
        if len(places) > 1:
            singly += [_reshaping(layout, [place], case, parameters) for place in places]
    return together + singly


def _reshaping(layout: _Layout, places: list[Any], case: Case, parameters: Sequence[str]) -> Reshaping:
    names = " and ".join(name_of((place,), case, parameters) for place in places)
    were = "were each" if len(places) > 1 else "were"
    sentence = f"It would be right if {names} {were} {layout.words}."
    return Reshaping(partial(_reshaped, layout, places), layout is _TRANSPOSED, sentence)


def _reshaped(layout: _Layout, places: list[Any], case: Case) -> Case:
    given = arguments(case)
    for place in places:
        changed = _laid_out(given.get(place), layout)
        if changed is not None:
            given[place] = changed
    args = tuple(given[position] for position in range(len(case.args)))
    kwargs = {name: given[name] for name in case.kwargs}
    return Case(args, kwargs, case.expected)


def _laid_out(value: Any, layout: _Layout) -> np.ndarray | None:
    if isinstance(value, np.ndarray) and value.ndim == layout.axes:
        return layout.change(value)
    return None


def kind_of_input(
    drawn: Sequence[Trial], derived: Sequence[Trial], allowed: Allowed, parameters: Sequence[str]
) -> str:
    """What the failing inputs share. `derived` ones were made from a failure, so are no evidence for it."""
    failing = [allowed.traits(trial.case) for trial in drawn if trial.fault]
    passing = [allowed.traits(trial.case) for trial in drawn if not trial.fault]
    if not failing or not passing:
        return ""
    case = drawn[0].case
    every_failure = failing + [allowed.traits(trial.case) for trial in derived if trial.fault]
    described = {t: words for t in set().union(*failing) if (words := _in_words(t, case, parameters))}
    traits = sorted(described, key=lambda trait: (described[trait], repr(trait)))[:12]
    for chosen in [*combinations(traits, 1), *combinations(traits, 2)]:
        if all(found.intersection(chosen) for found in every_failure):
            spared = sum(bool(found.intersection(chosen)) for found in passing)
            chance = math.comb(len(failing) + spared, len(failing)) / math.comb(len(drawn), len(failing))
            usual = all(described[trait][0] < 3 for trait in chosen)
            if (usual and not spared) or (len(chosen) == 1 and chance <= _BY_CHANCE):
                when = ", or ".join(dict.fromkeys(described[trait][1] for trait in chosen))
                return f"Of the inputs tried, it fails only when {when}."
    return ""


def _in_words(trait: Trait, case: Case, parameters: Sequence[str]) -> tuple[int, str] | None:
    """A rank, lowest for the likeliest cause, and a clause. None for a trait that is not worth saying."""
    kind, place, *more = trait
    name = name_of(place.path if isinstance(place, Axis) else place, case, parameters)
    if kind == "size" and more == [0]:
        return 0, f"{name} is empty" if len(place.path) == 1 else f"part of {name} is empty"
    if kind == "oblong" and place.number + 1 == more[0].number:
        axes = f" (its axes {place.number} and {more[0].number} differ in length)" if place.of > 2 else ""
        return 1, f"{name} is not square{axes}"
    if kind == "among":
        return 2, f"there is a tie: {name} equals a value in {name_of(more[0], case, parameters)}"
    if kind == "repeats":
        return 2, f"there is a tie: {name} holds equal values"
    if kind == "size" and place.of == 1 and len(place.path) == 1:
        return 3, f"{name} has fewer than two items"
    if kind == "negative":
        return 4, f"there is a negative number in {name}"
    return None
