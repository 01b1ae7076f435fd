"""New inputs made from known ones: smaller, with other values, or mixed.

These are only proposals. `Allowed` and the reference decide which of them the exercise would accept.
"""

from __future__ import annotations

import copy
import random
import re
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from ..values.compare import has_nan
from .allowed import Allowed
from .case import Case
from .layout import EACH, Axis, Path, Survey, identity, is_number, is_table, taken

_MOST_PIECES = 16
# For each type whose values have neighbours, the distance to them.
_STEPS: dict[type, Any] = {int: 1, Decimal: 1, Fraction: 1, date: timedelta(1), datetime: timedelta(1)}


def smaller(case: Case, allowed: Allowed) -> Iterator[Case]:
    """The case with items deleted, the boldest cuts first. Then with a lone whole number nearer to zero."""
    survey = allowed.survey(case)
    for axes in sorted(_linked_axes(survey, allowed), key=lambda axes: -max(survey.sizes[axes[0]])):
        text = survey.texts.get(axes[0].path, "")
        for pieces in _words_and_lines(text) or [range(max(survey.sizes[axes[0]]))]:
            for kept in _cuts(len(pieces)):
                chosen = [pieces[number] for number in kept]
                cut = _keeping(case, allowed, axes, _joined(chosen) if isinstance(pieces, list) else chosen)
                yield cut if len(chosen) > _MOST_PIECES or allowed(cut) else _renumbered(cut, allowed)
    for path, value in survey.singles.items():
        if type(value) is int and abs(value) > 3:
            for lower in (1, 2, 3, abs(value) // 2):
                yield _mapped(case, allowed, {path}, {value: lower if value > 0 else -lower})


def renamed(case: Case, allowed: Allowed) -> Iterator[Case]:
    """The case with plainer numbers or other letters, in the same order and with the same ties."""
    survey = allowed.survey(case)
    numeric = [path for path in survey.runs if any(map(is_number, survey.values(path)))]
    whole = [path for path in numeric if all(type(value) is int for value in survey.values(path))]
    fractional = [path for path in numeric if path not in whole]
    proposals = []
    for digits, factor in [(0, 1), (1, 1), (2, 1), (1, 0.9), (2, 0.9)] if fractional else []:
        values = {value for path in fractional for value in survey.values(path) if type(value) is float}
        proposals.append(_mapped(case, allowed, fractional, {v: round(v * factor, digits) for v in values}))
    in_collections = [path for path in whole if path not in survey.singles]
    for paths in dict.fromkeys(map(tuple, [whole, in_collections, *([path] for path in whole)])):
        proposals += [_mapped(case, allowed, paths, names) for names in _new_numbers(survey, paths, allowed)]
    yield from sorted(proposals, key=lambda proposal: not allowed.within_range(proposal))
    if survey.texts:
        letters = sorted({c for path in survey.texts for c in allowed.pools.get(path, ()) if c.islower()})
        for step in (1, 2):
            names = dict(zip(letters, letters[step:] + letters[:step], strict=True))
            table = str.maketrans({**names, **{a.upper()[0]: b.upper()[0] for a, b in names.items()}})
            yield allowed.layout.rebuilt(case, partial(_translated, survey.texts, table))


def varied(case: Case, allowed: Allowed, rng: random.Random) -> Case:
    """The case with one random change: items dropped, repeated or moved, or one value replaced."""
    survey = allowed.survey(case)
    groups = _linked_axes(survey, allowed)
    if groups and rng.random() < 0.6:
        axes = rng.choice(groups)
        keep = list(range(max(survey.sizes[axes[0]])))
        at = rng.randrange(len(keep)) if keep else 0
        shuffled = rng.sample(keep, len(keep))
        changes = [
            sorted(shuffled[: at + 1]),
            keep[:at] + keep[at + 1 :],
            keep[: at + 1] + keep[at:],
            shuffled,
        ]
        return _keeping(case, allowed, axes, rng.choice(changes))
    if not survey.runs:
        return case
    path = rng.choice(list(survey.runs))
    old = rng.choice(survey.values(path) or [None])
    others = [
        value for values in map(survey.values, survey.runs) for value in values if type(value) is type(old)
    ]
    step, nearby = _STEPS.get(type(old)), []
    with suppress(OverflowError):  # the first date or the last
        nearby = [old - step, old + step] if step else []
    new = rng.choice(rng.choice([pool for pool in (allowed.pools.get(path), others, nearby, [old]) if pool]))
    return _mapped(case, allowed, {path}, {old: new}) if step or isinstance(old, int | float | str) else case


def answered(case: Case, reference: Callable[..., Any], allowed: Allowed) -> Case | None:
    """The case with the reference's result. None if the reference does not seem meant for this input."""
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            case.expected = reference(*copy.deepcopy(case.args), **copy.deepcopy(case.kwargs))
    except Exception:
        return None
    for is_odd in (has_nan, _is_infinite, lambda value: value is None):
        if is_odd(case.expected) and not any(is_odd(k.expected) for k in allowed.known if not k.raises):
            return None
    return case


def fresh_cases(known: Sequence[Case], reference: Callable[..., Any], count: int) -> list[Case]:
    """Up to `count` allowed inputs that are not among the known ones, with their right results.

    The same arguments always give the same cases.
    """
    allowed = Allowed([case for case in known if not case.raises])
    parents = sorted(allowed.known, key=lambda case: allowed.survey(case).count)
    parents = [case for case in parents if allowed.survey(case).count <= 1000] or parents[:1]
    seen, rng = set(map(identity, parents)), random.Random(0)
    made: list[Case] = []
    for _ in range(20 * count if parents else 0):
        case = varied(rng.choice(parents + made), allowed, rng)
        if (name := identity(case)) not in seen:
            seen.add(name)
            if allowed(case) and allowed.within_range(case) and answered(case, reference, allowed):
                made.append(case)
        if len(made) == count:
            break
    return made


def _is_infinite(value: Any) -> bool:
    return isinstance(value, float | np.floating) and bool(np.isinf(value))


def _linked_axes(survey: Survey, allowed: Allowed) -> list[list[Axis]]:
    """The axes whose size may change, gathered into those that must change together."""
    groups: list[list[Axis]] = []
    for axis, sizes in survey.sizes.items():
        if axis not in allowed.fixed:
            alike = (
                g for g in groups if max(survey.sizes[g[0]]) == max(sizes) and allowed.linked(g[0], axis)
            )
            if group := next(alike, None):
                group.append(axis)
            else:
                groups.append([axis])
    return groups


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


def _words_and_lines(text: str) -> list[Any]:
    """Text with spaces is cut between lines or words, as half a word may mean nothing.

    Each piece is a word's positions, and those of the gap after it.
    """
    ways = [
        [(range(*piece.span(1)), range(*piece.span(2))) for piece in re.finditer(pattern, text)]
        for pattern in (r"([^\n]+)(\n*)", r"(\S+)(\s*)")
    ]
    return [pieces for pieces in ways if len(pieces) > 1]


def _joined(pieces: list[Any]) -> list[int]:
    return [position for span in [span for piece in pieces for span in piece][:-1] for position in span]


def _keeping(case: Case, allowed: Allowed, axes: list[Axis], keep: Sequence[int]) -> Case:
    survey = allowed.survey(case)
    size = max(survey.sizes[axes[0]])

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
    paths = [p for p in survey.runs if p not in survey.singles and set(map(type, survey.values(p))) == {int}]
    old = sorted({value for path in paths for value in survey.values(path)})
    lowest = int(min((allowed.ranges.get(path, (0, 0))[0] for path in paths), default=0))
    return _mapped(case, allowed, paths, {value: lowest + rank for rank, value in enumerate(old)})


def _new_numbers(survey: Survey, paths: Sequence[Path], allowed: Allowed) -> Iterator[dict[int, int]]:
    old = sorted({value for path in paths for value in survey.values(path)})
    if not old:
        return
    lowest = int(max(allowed.ranges.get(path, (1, 1))[0] for path in paths))
    negatives = sum(value < 0 for value in old)
    for start, step in dict.fromkeys([(1, 1), (-negatives, 1), (2, 2), (lowest, 1), (lowest + 1, 2)]):
        yield {value: start + step * rank for rank, value in enumerate(old)}
    # The gaps between the values may be what matters.
    for shift in (1, -1):
        yield {value: value + shift for value in old}


def _translated(paths: Collection[Path], table: dict[int, str], path: Path, value: Any) -> Any:
    return value.translate(table) if path in paths else value


def _mapped(case: Case, allowed: Allowed, paths: Collection[Path], names: dict[Any, Any]) -> Case:
    """The case with the plain values at these paths replaced, where `names` has a replacement."""

    def new(value: Any) -> Any:
        return names.get(value, value) if type(value) in (float, str, *_STEPS) else value

    def column(old: Any) -> Any:
        return old.map(new).astype(old.dtype)

    def change(path: Path, value: Any) -> Any:
        with suppress(TypeError, ValueError, OverflowError):  # the new value does not fit the old dtype
            if is_table(value) and value.ndim == 2:
                table = value.copy()
                for name in [name for name in value.columns if (*path, name) in paths]:
                    table[name] = column(value[name])
                return table
            if is_table(value):
                return column(value) if (*path, EACH) in paths else value
            if type(value) is np.ndarray and (*path, EACH) in paths:
                return np.array([new(v) for v in value.ravel().tolist()], value.dtype).reshape(value.shape)
            if isinstance(value, np.generic) and path in paths:
                return type(value)(new(value.item()))
        return new(value) if path in paths else value

    return allowed.layout.rebuilt(case, change)
