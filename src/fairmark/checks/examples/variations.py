"""New inputs made from known ones: smaller, with other values, or mixed.

These are only proposals. `Allowed` and the reference decide which of them the exercise would accept.

Two changes make most of them. `_keeping` keeps some positions along a group of axes whose sizes must stay
equal, and `_mapped` replaces plain values at some paths. `smaller` and `renamed` propose in a fixed order,
and `varied` at random. The example that a student is shown depends on that order, and on that of the draws.
"""

from __future__ import annotations

import copy
import random
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..values.compare import has_nan
from .allowed import Allowed
from .case import Case
from .layout import EACH, Axis, Path, Survey, identity, is_number, is_table, taken

_MOST_PIECES = 16
_SMALL_NUMBER = 3  # a whole number no further from zero than this is not made smaller
_CHANCE_OF_MOVING_ITEMS = 0.6  # rather than replacing a value
_MOST_VALUES_IN_A_PARENT = 1000
_TRIES_FOR_EACH_CASE = 20
# Ways to make fractions plainer: (digits to round to, factor to multiply by first).
_ROUNDINGS = [(0, 1), (1, 1), (2, 1), (1, 0.9), (2, 0.9)]
# A line or a word, and then the gap after it.
_PIECE_PATTERNS = (r"([^\n]+)(\n*)", r"(\S+)(\s*)")
# For each type whose values have neighbours, the distance to them.
_STEPS: dict[type, Any] = {int: 1, Decimal: 1, Fraction: 1, date: timedelta(1), datetime: timedelta(1)}


class _Cut(NamedTuple):
    """What is left along an axis."""

    positions: list[int]
    pieces: int  # how many items, words or lines those make


class _Piece(NamedTuple):
    """The positions of a word or a line, and those of the gap after it."""

    text: range
    gap: range


def smaller(case: Case, allowed: Allowed) -> Iterator[Case]:
    """The case with items deleted, the boldest cuts first. Then with a lone whole number nearer to zero."""
    survey = allowed.survey(case)
    longest_first = sorted(_linked_axes(survey, allowed), key=lambda axes: -_size(survey, axes[0]))
    for axes in longest_first:
        for cut in _cuts_along(axes[0], survey):
            proposal = _keeping(case, allowed, axes, cut.positions)
            if cut.pieces <= _MOST_PIECES and not allowed(proposal):
                proposal = _renumbered(proposal, allowed)
            yield proposal
    for path, value in survey.singles.items():
        if type(value) is int and abs(value) > _SMALL_NUMBER:
            for lower in (1, 2, 3, abs(value) // 2):
                yield _mapped(case, allowed, {path}, {value: lower if value > 0 else -lower})


def renamed(case: Case, allowed: Allowed) -> Iterator[Case]:
    """The case with plainer numbers or other letters, in the same order and with the same ties."""
    survey = allowed.survey(case)
    whole = []
    fractional = []
    for path in survey.runs:
        values = survey.values(path)
        if not any(map(is_number, values)):
            continue
        if all(type(value) is int for value in values):
            whole.append(path)
        else:
            fractional.append(path)
    proposals = [
        *_with_rounded_fractions(case, allowed, survey, fractional),
        *_with_new_whole_numbers(case, allowed, survey, whole),
    ]
    # Those within the range of the author's numbers come first.
    yield from sorted(proposals, key=lambda proposal: not allowed.within_range(proposal))
    yield from _with_other_letters(case, allowed, survey)


def _with_rounded_fractions(
    case: Case, allowed: Allowed, survey: Survey, paths: list[Path]
) -> Iterator[Case]:
    if not paths:
        return
    fractions = {value for value in _values_at(survey, paths) if type(value) is float}
    for digits, factor in _ROUNDINGS:
        yield _mapped(case, allowed, paths, {value: round(value * factor, digits) for value in fractions})


def _with_new_whole_numbers(
    case: Case, allowed: Allowed, survey: Survey, paths: list[Path]
) -> Iterator[Case]:
    """At all the paths together, then at those in collections, and then at each alone."""
    in_collections = tuple(path for path in paths if path not in survey.singles)
    alone = [(path,) for path in paths]
    for group in dict.fromkeys([tuple(paths), in_collections, *alone]):
        for replacements in _new_numbers(survey, group, allowed):
            yield _mapped(case, allowed, group, replacements)


def _with_other_letters(case: Case, allowed: Allowed, survey: Survey) -> Iterator[Case]:
    """Each letter of free text moves on by one place among those that the author used, and then by two."""
    if not survey.texts:
        return
    characters = chain.from_iterable(allowed.pools.get(path, ()) for path in survey.texts)
    letters = sorted({character for character in characters if character.islower()})
    for step in (1, 2):
        lower = dict(zip(letters, letters[step:] + letters[:step], strict=True))
        upper = {old.upper()[0]: new.upper()[0] for old, new in lower.items()}
        table = str.maketrans({**lower, **upper})
        yield allowed.layout.rebuilt(case, partial(_translated, survey.texts, table))


def varied(case: Case, allowed: Allowed, rng: random.Random) -> Case:
    """The case with one random change: items dropped, repeated or moved, or one value replaced."""
    survey = allowed.survey(case)
    groups = _linked_axes(survey, allowed)
    if groups and rng.random() < _CHANCE_OF_MOVING_ITEMS:
        axes = rng.choice(groups)
        return _keeping(case, allowed, axes, _random_positions(_size(survey, axes[0]), rng))
    if not survey.runs:
        return case
    return _with_one_value_replaced(case, allowed, survey, rng)


def _random_positions(size: int, rng: random.Random) -> list[int]:
    positions = list(range(size))
    chosen = rng.randrange(size) if size else 0
    shuffled = rng.sample(positions, size)
    some_in_order = sorted(shuffled[: chosen + 1])
    one_dropped = positions[:chosen] + positions[chosen + 1 :]
    one_repeated = positions[: chosen + 1] + positions[chosen:]
    return rng.choice([some_in_order, one_dropped, one_repeated, shuffled])


def _with_one_value_replaced(case: Case, allowed: Allowed, survey: Survey, rng: random.Random) -> Case:
    """By one that the author used there, another of its type in this case, a neighbour, or itself."""
    path = rng.choice(list(survey.runs))
    old = rng.choice(survey.values(path) or [None])
    of_its_type = [value for value in _values_at(survey, survey.runs) if type(value) is type(old)]
    pools = [pool for pool in (allowed.pools.get(path), of_its_type, _neighbours(old), [old]) if pool]
    new = rng.choice(rng.choice(pools))
    if type(old) in _STEPS or isinstance(old, int | float | str):
        return _mapped(case, allowed, {path}, {old: new})
    return case


def _neighbours(value: Any) -> list[Any]:
    step = _STEPS.get(type(value))
    if step is None:
        return []
    try:
        return [value - step, value + step]
    except OverflowError:  # the first date or the last
        return []


def answered(case: Case, reference: Callable[..., Any], allowed: Allowed) -> Case | None:
    """The case with the reference's result. None if the reference does not seem meant for this input."""
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            case.expected = reference(*copy.deepcopy(case.args), **copy.deepcopy(case.kwargs))
    except Exception:
        return None
    # An odd result is taken only if one of the author's cases has the like.
    for is_odd in (has_nan, _is_infinite, _is_none):
        if not is_odd(case.expected):
            continue
        if not any(is_odd(known.expected) for known in allowed.known if not known.raises):
            return None
    return case


def fresh_cases(known: Sequence[Case], reference: Callable[..., Any], count: int) -> list[Case]:
    """Up to `count` allowed inputs that are not among the known ones, with their right results.

    The same arguments always give the same cases.
    """
    allowed = Allowed([case for case in known if not case.raises])
    if not allowed.known:
        return []
    smallest_first = sorted(allowed.known, key=lambda case: allowed.survey(case).count)
    parents = [case for case in smallest_first if allowed.survey(case).count <= _MOST_VALUES_IN_A_PARENT]
    if not parents:
        parents = [smallest_first[0]]
    seen = set(map(identity, parents))
    rng = random.Random(0)
    made: list[Case] = []
    for _ in range(_TRIES_FOR_EACH_CASE * count):
        case = varied(rng.choice(parents + made), allowed, rng)
        name = identity(case)
        if name not in seen:
            seen.add(name)
            if allowed(case) and allowed.within_range(case) and answered(case, reference, allowed):
                made.append(case)
        if len(made) == count:
            break
    return made


def _is_infinite(value: Any) -> bool:
    return isinstance(value, float | np.floating) and bool(np.isinf(value))


def _is_none(value: Any) -> bool:
    return value is None


def _size(survey: Survey, axis: Axis) -> int:
    """The largest, if the axis is ragged."""
    return max(survey.sizes[axis])


def _values_at(survey: Survey, paths: Iterable[Path]) -> Iterator[Any]:
    return chain.from_iterable(map(survey.values, paths))


def _linked_axes(survey: Survey, allowed: Allowed) -> list[list[Axis]]:
    """The axes whose size may change, gathered into those that must change together."""
    groups: list[list[Axis]] = []
    for axis in survey.sizes:
        if axis in allowed.fixed:
            continue
        for group in groups:
            if _size(survey, group[0]) == _size(survey, axis) and allowed.linked(group[0], axis):
                group.append(axis)
                break
        else:
            groups.append([axis])
    return groups


def _cuts_along(axis: Axis, survey: Survey) -> Iterator[_Cut]:
    ways = _words_and_lines(survey.texts.get(axis.path, ""))
    if not ways:
        for kept in _cuts(_size(survey, axis)):
            yield _Cut(list(kept), len(kept))
        return
    for pieces in ways:
        for kept in _cuts(len(pieces)):
            chosen = [pieces[number] for number in kept]
            yield _Cut(_joined(chosen), len(chosen))


def _cuts(size: int) -> Iterator[Sequence[int]]:
    """Which positions to keep: a few from one end, then all but a half, a quarter, and so on."""
    for few in (1, 2, 4, 16):
        if 2 * few < size:
            yield range(few)
            yield range(size - few, size)
    width = (size + 1) // 2
    while width and size <= width * _MOST_PIECES:
        for start in reversed(range(0, size, width)):
            yield [*range(start), *range(start + width, size)]
        width = (width + 1) // 2 if width > 1 else 0


def _words_and_lines(text: str) -> list[list[_Piece]]:
    """The ways to split a text: between lines, and between words, as half a word may mean nothing."""
    ways = []
    for pattern in _PIECE_PATTERNS:
        pieces = [
            _Piece(range(*match.span(1)), range(*match.span(2))) for match in re.finditer(pattern, text)
        ]
        if len(pieces) > 1:
            ways.append(pieces)
    return ways


def _joined(pieces: list[_Piece]) -> list[int]:
    """The positions of the pieces and of their gaps, but for the last gap."""
    spans = []
    for piece in pieces:
        spans += [piece.text, piece.gap]
    return list(chain.from_iterable(spans[:-1]))


def _keeping(case: Case, allowed: Allowed, axes: list[Axis], keep: Sequence[int]) -> Case:
    """The case with only these positions along the axes. A number that counts their items is kept true."""
    survey = allowed.survey(case)
    size = _size(survey, axes[0])

    def change(path: Path, value: Any) -> Any:
        if path in survey.singles and type(value) is int and value == size and allowed.counts(path, axes[0]):
            return len(keep)
        for axis in axes:
            if axis.path == path:
                value = taken(value, axis, keep)
        return value

    return allowed.layout.rebuilt(case, change)


def _renumbered(case: Case, allowed: Allowed) -> Case:
    """With the gaps closed that a cut left among whole numbers, as they may be indices or a permutation."""
    survey = allowed.survey(case)
    in_collections = [path for path in survey.runs if path not in survey.singles]
    paths = [path for path in in_collections if set(map(type, survey.values(path))) == {int}]
    old = sorted(set(_values_at(survey, paths)))
    lowest = int(min((allowed.ranges.get(path, (0, 0))[0] for path in paths), default=0))
    return _mapped(case, allowed, paths, {value: lowest + rank for rank, value in enumerate(old)})


def _new_numbers(survey: Survey, paths: Sequence[Path], allowed: Allowed) -> Iterator[dict[int, int]]:
    """Replacements for the whole numbers at some paths: evenly spaced from a few starts, and then shifted."""
    old = sorted(set(_values_at(survey, paths)))
    if not old:
        return
    lowest = int(max(allowed.ranges.get(path, (1, 1))[0] for path in paths))
    negatives = len([value for value in old if value < 0])
    for start, step in dict.fromkeys([(1, 1), (-negatives, 1), (2, 2), (lowest, 1), (lowest + 1, 2)]):
        yield {value: start + step * rank for rank, value in enumerate(old)}
    # The gaps between the values may be what matters.
    for shift in (1, -1):
        yield {value: value + shift for value in old}


def _translated(paths: Collection[Path], table: dict[int, str], path: Path, value: Any) -> Any:
    return value.translate(table) if path in paths else value


def _mapped(case: Case, allowed: Allowed, paths: Collection[Path], replacements: dict[Any, Any]) -> Case:
    """The case with the plain values at these paths replaced, where there is a replacement."""

    def replaced(value: Any) -> Any:
        return replacements.get(value, value) if type(value) in (float, str, *_STEPS) else value

    def replaced_column(column: Any) -> Any:
        return column.map(replaced).astype(column.dtype)

    def change(path: Path, value: Any) -> Any:
        with suppress(TypeError, ValueError, OverflowError):  # the new value does not fit the old dtype
            if is_table(value) and value.ndim == 2:
                table = value.copy()
                for name in value.columns:
                    if (*path, name) in paths:
                        table[name] = replaced_column(value[name])
                return table
            if is_table(value):
                return replaced_column(value) if (*path, EACH) in paths else value
            if type(value) is np.ndarray and (*path, EACH) in paths:
                items = [replaced(item) for item in value.ravel().tolist()]
                return np.array(items, value.dtype).reshape(value.shape)
            if isinstance(value, np.generic) and path in paths:
                return type(value)(replaced(value.item()))
        return replaced(value) if path in paths else value

    return allowed.layout.rebuilt(case, change)
