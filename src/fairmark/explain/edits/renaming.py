"""Writing a piece of the solution with the student's own names.

Nothing says which of the student's variables stands for which of the solution's, so each of the solution's
gets a few candidates, each with a doubt. Parameters are matched by position. Other variables are matched by
name, or else by the part that they play. A piece is then written in its few least doubtful ways, and the
doubt is added to the cost of any edit that uses it.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from fairmark.explain.edits.scope import Scope

_MOST_CANDIDATES = 3  # for each variable
_MOST_WORDINGS = 4  # for each piece
# A name, unless it is an attribute, a keyword argument or next to a quotation mark.
_NAME = re.compile(r"(?<![\w.'\"])[^\W\d]\w*(?![\w'\"]|=[^=])")


class Wording(NamedTuple):
    text: str
    doubt: float


class _Candidate(NamedTuple):
    name: str
    doubt: float


class _Part(NamedTuple):
    is_loop_variable: bool
    is_collection: bool


class Renamer:
    def __init__(self, scope: Scope, solution: Scope) -> None:
        self._candidates: dict[str, list[_Candidate]] = {}  # by the solution's variable
        for name, students in zip(solution.parameters, scope.parameters, strict=False):
            self._candidates[name] = [_Candidate(students, 0.0)]
        for name in solution.locals:
            self._candidates[name] = _candidates(scope, name, _part_played(solution, name))

    def wordings(self, text: str) -> Iterator[Wording]:
        """The least doubtful first. None of them gives two of the solution's variables the same name."""
        names = [name for name in dict.fromkeys(_NAME.findall(text)) if name in self._candidates]
        choices = []
        for choice in product(*(self._candidates[name] for name in names)):
            if len({candidate.name for candidate in choice}) == len(names):
                choices.append(choice)
        for choice in sorted(choices, key=_total_doubt)[:_MOST_WORDINGS]:
            mapping = {name: candidate.name for name, candidate in zip(names, choice, strict=True)}
            yield Wording(_with_names(text, mapping), _total_doubt(choice))


def _candidates(scope: Scope, name: str, part: _Part) -> list[_Candidate]:
    """The student's variables that may play the part of the solution's variable `name`."""
    doubts = {name: 1.0}  # it may have no counterpart, and keep its name
    for students in scope.locals:
        if students == name:
            doubts[students] = 0.0
        elif _part_played(scope, students) == part:
            doubts[students] = 0.1
        else:
            doubts[students] = 0.7
    likeliest = sorted(doubts, key=doubts.__getitem__)[:_MOST_CANDIDATES]
    return [_Candidate(students, doubts[students]) for students in likeliest]


def _part_played(scope: Scope, name: str) -> _Part:
    holders = scope.around(scope.locals[name])
    setter = next(holder for holder in holders if not isinstance(holder, ast.Tuple | ast.List))
    return _Part(isinstance(setter, ast.For | ast.comprehension), name in scope.sized)


def _total_doubt(choice: tuple[_Candidate, ...]) -> float:
    return sum(candidate.doubt for candidate in choice)


def _with_names(text: str, mapping: dict[str, str]) -> str:
    return _NAME.sub(lambda match: mapping.get(match[0], match[0]), text)
