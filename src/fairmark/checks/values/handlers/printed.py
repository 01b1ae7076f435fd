"""What was printed. It is compared line by line, and the numbers in a line as numbers."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from ..compare import difference
from ..fault import Fault, Problem
from ..forms import Form, forms_of_spare
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, require
from .sequences import members_difference
from .text import Text, line_fault

_NUMBER = re.compile(r"((?<![\w.])-?\d{1,40}(?:\.\d{1,40})?(?:e[+-]\d{2,3})?)(?!\.?\d)")
# Inside a container, NumPy 2 shows 1 as `np.int64(1)`, and True as `np.True_`.
_NUMPY_SCALAR = re.compile(r"\bnp\.(?:(?:u?int|float)\d+\(([^()]*)\)|str_\(('[^']*')\)|(True|False)_)")
_TOKEN = re.compile(r"-?\d+(?:\.\d+)?|\w+|[^\s.,:;!'\"]")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_UNROUNDED = 15  # digits in a float that was printed without rounding
_MOST_TRIES = 100_000  # of one line against another, where neither is in its place


class Printed(str):
    """What some code printed. It equals any text that differs from it only in trailing space."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return issubclass(type(other), str) and _lines(self) == _lines(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash("\n".join(_lines(self)))


def _lines(text: Any) -> list[str]:
    plain = _NUMPY_SCALAR.sub(lambda scalar: scalar[scalar.lastindex or 0], text)
    return [line.rstrip() for line in plain.rstrip().splitlines()]


class PrintedText(Text):
    types = (f"{__name__}:Printed",)
    tags = ("printed",)

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["printed", super().encode(value, out)]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        require(type(body[0]) is str)
        return Printed(source.one(body[0]))

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        if not issubclass(type(got), str):
            return Fault(Problem.TYPE, got, expected)
        given = _lines(got)
        wanted = _lines(expected)
        if wanted and not given:
            return Fault(Problem.NOTHING_PRINTED, expected=wanted[0])
        if 0 < len(wanted) <= len(given):
            paired, spare = _paired(given, wanted, tolerance)
            if paired and (not spare or _excuses_spare(spare, wanted, tolerance)):
                return None
        if _are_rows_reordered(given, wanted, tolerance) and tolerance.excuses(Form.ORDER):
            return None
        if tolerance.any_order:
            return members_difference(given, wanted, tolerance)
        for position, right in enumerate(wanted[: len(given)]):
            if not _is_alike(given[position], right, tolerance):
                break
            given[position] = right
        return line_fault(given, wanted)


def _paired(given: list[str], wanted: list[str], tolerance: Tolerance) -> tuple[bool, list[str]]:
    """Whether each wanted line has one that is alike, and the given lines that are left."""
    if tolerance.any_order:
        return _paired_in_any_order(given, wanted, tolerance)
    spare: list[str] = []
    found = 0
    for line in given:
        if found < len(wanted) and _is_alike(line, wanted[found], tolerance):
            found += 1
            continue
        spare.append(line)
        if len(given) - len(spare) < len(wanted):
            break
    return found == len(wanted), spare


def _paired_in_any_order(given: list[str], wanted: list[str], tolerance: Tolerance) -> tuple[bool, list[str]]:
    spare = list((Counter(given) - Counter(wanted)).elements())
    lacking = list((Counter(wanted) - Counter(given)).elements())
    if len(spare) * len(lacking) > _MOST_TRIES:
        return False, spare
    for right in lacking:
        partner = next((line for line in spare if _is_alike(line, right, tolerance)), None)
        if partner is None:
            return False, spare
        spare.remove(partner)
    return True, spare


def _are_rows_reordered(given: list[str], wanted: list[str], tolerance: Tolerance) -> bool:
    """Lines that each give a number under a label of their own are a table. Any others are a plain list."""
    if not tolerance.may_excuse(Form.ORDER) or len(given) != len(wanted):
        return False
    if len(set(map(_shape, wanted))) < len(wanted) or not all(map(_NUMBER.search, wanted)):
        return False
    return _paired_in_any_order(given, wanted, tolerance)[0]


def _excuses_spare(spare: list[str], wanted: list[str], tolerance: Tolerance) -> bool:
    """Not lines that read like the solution's, but for their numbers: those are results too many."""
    if not tolerance.may_excuse(Form.SPARE_LINES):
        return False
    shapes = Counter(map(_shape, wanted))
    if shapes["0"] == 1:  # a number alone is also what a print for debugging gives
        del shapes["0"]
    right = set(wanted)
    if all(line not in right and _shape(line) in shapes for line in spare):
        return False
    return tolerance.excuses(*forms_of_spare(Form.SPARE_LINES, len(spare), len(wanted)))


def _shape(line: str) -> str:
    return _NUMBER.sub("0", line)


def _is_alike(line: str, right: str, tolerance: Tolerance) -> bool:
    if line == right or _has_same_numbers(line, right, tolerance):
        return True
    if not tolerance.may_excuse(Form.PUNCTUATION) or not re.search(r"\w", right):
        return False
    return _tokens(line) == _tokens(right) and tolerance.excuses(Form.PUNCTUATION)


def _tokens(line: str) -> list[str]:
    return _TOKEN.findall(_THOUSANDS.sub("", line))


def _has_same_numbers(line: str, right: str, tolerance: Tolerance) -> bool:
    # The numbers come at the odd positions, with the text around them at the even ones.
    theirs, ours = _NUMBER.split(line), _NUMBER.split(right)
    if len(theirs) != len(ours) or theirs[1::2] == ours[1::2]:
        return False
    for given, wanted in zip(theirs[::2], ours[::2], strict=True):
        if given.split() != wanted.split():  # a longer number takes the room of some padding
            return False
    pairs = zip(theirs[1::2], ours[1::2], strict=True)
    return all(_is_same_number(given, wanted, tolerance) for given, wanted in pairs)


def _is_same_number(given: str, wanted: str, tolerance: Tolerance) -> bool:
    """Unless the author has stated how far off it may be, the way that it is written may have been asked."""
    if given == wanted:
        return True
    by_value = replace(tolerance, exact_type=False)
    is_unrounded = _digits(wanted) >= _UNROUNDED
    if not tolerance.states_a_distance and not (is_unrounded or tolerance.leeway):
        return False
    if difference(_value(given), _value(wanted), by_value):
        return False
    if tolerance.states_a_distance:
        return True
    if is_unrounded and not difference(_value(given), _value(wanted), Tolerance(rtol=1e-13)):
        return True
    if is_unrounded and _digits(given) >= _UNROUNDED:
        return True
    if len(given) == len(wanted):  # so the last place differs
        return False
    return tolerance.excuses(Form.ROUNDED if len(given) < len(wanted) else Form.UNROUNDED)


def _value(number: str) -> float:
    return int(number) if number.lstrip("-").isdigit() else float(number)


def _digits(number: str) -> int:
    """Those of a float that are significant. A whole number has none to lose."""
    if "." not in number:
        return 0
    return len(number.partition("e")[0].replace(".", "").strip("-0"))
