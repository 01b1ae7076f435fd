"""Edits that move a function towards a right answer that is written much like it.

Right answers come from the solution and from classmates. Those nearest in wording are rewritten with the
student's own names, and set beside the function row by row, a row being one statement or one header. Each
place where they differ is a `_Hunk`. Most of those are only a matter of style, so every small choice of
hunks becomes an edit, and the search finds the least that is enough.

A label here quotes nothing, as it is a classmate's code.
"""

from __future__ import annotations

import ast
import copy
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import combinations, pairwise
from typing import NamedTuple

from fairmark.explain.edits.scope import Scope, scopes
from fairmark.explain.program import Edit, Program, is_docstring, last_line, tidied, tokens
from fairmark.explain.repair import MOST_ADDED

_NEAREST = 12  # right answers
_MOST_HUNKS = 9  # with more, it is another way to answer
_MOST_PLACES = 3
_TOKEN = re.compile(r"\w+|[^\w\s()'\"]")
_ANY_VARIABLE = "_"
_LABEL = "a few lines that differ from a right answer's"


class _Row(NamedTuple):
    depth: int
    text: str
    first: int = 0  # these two are lines of the student's cell
    last: int = 0

    @property
    def key(self) -> tuple[object, ...]:
        return self.depth, *_TOKEN.findall(self.text)


class _Hunk(NamedTuple):
    """The student's rows from `start` to `end` give way to `rows`."""

    start: int
    end: int
    rows: list[_Row]

    @property
    def places(self) -> int:
        return max(self.end - self.start, 1)


class Wording:
    """One function or top level, with what tells how near another is to it."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.pairs: Counter[tuple[str, str]] = Counter()  # of tokens, with the variables' names left out
        self.uses: dict[str, Counter[str]] = {name: Counter() for name in scope.variables}
        for line in _body_text(scope, {}).split("\n"):
            words = ["\n", *_TOKEN.findall(line), "\n"]
            blanked = [_ANY_VARIABLE if word in self.uses else word for word in words]
            self.pairs.update(pairwise(blanked))
            for position, word in enumerate(words):
                if word in self.uses:
                    before, after = blanked[max(position - 2, 0) : position], blanked[position + 1 :][:2]
                    self.uses[word].update([f"{before} @", f"@ {after}", f"{before[-1]} @ {after[0]}"])

    def likeness(self, other: Wording) -> float:
        return (self.pairs & other.pairs).total() / max((self.pairs | other.pairs).total(), 1)


@lru_cache(maxsize=4096)
def wordings_in(answer: str) -> dict[str, Wording]:
    """By the name of each function, and "" for the top level."""
    return {scope.name: Wording(scope) for scope in scopes(tidied(answer)) if scope.statements}


def nearest_answers(scope: Scope, answers: Sequence[str]) -> list[str]:
    """Those that have this function, the nearest first, and only one of each wording."""
    own = Wording(scope)
    distinct: dict[object, tuple[float, str]] = {}
    for answer in answers:
        if other := wordings_in(answer).get(scope.name):
            distinct.setdefault(frozenset(other.pairs.items()), (own.likeness(other), answer))
    ranked = sorted(distinct.values(), key=lambda pair: -pair[0])
    return [answer for _, answer in ranked[:_NEAREST]]


def neighbour_edits(scope: Scope, answers: Sequence[str]) -> Iterator[Edit]:
    """`answers` are the texts of whole cells."""
    if not scope.statements:
        return
    own = Wording(scope)
    rows = _own_rows(scope)
    for rank, answer in enumerate(answers):
        other = wordings_in(answer)[scope.name]
        hunks = _hunks(rows, _rows_of(_body_text(other.scope, _renaming(other, own))))
        if not rows or len(hunks) > _MOST_HUNKS:
            continue
        for count in range(1, _MOST_PLACES + 1):
            for chosen in combinations(hunks, count):
                if sum(hunk.places for hunk in chosen) <= _MOST_PLACES:
                    yield from _edit(scope, rows, chosen, rank)


def _renaming(other: Wording, own: Wording) -> dict[str, str]:
    """Parameters go by position, and other variables by how they are used."""
    if not own.scope.is_function:  # a global's name is part of the answer
        shared = {name: name for name in other.uses if name in own.uses}
    else:
        shared = dict(zip(other.scope.parameters, own.scope.parameters, strict=False))
    pairs = []
    for theirs in other.scope.locals:
        for ours in own.scope.locals:
            alike = (other.uses[theirs] & own.uses[ours]).total()
            either = (other.uses[theirs] | own.uses[ours]).total()
            pairs.append((alike / max(either, 1) + 0.1 * (theirs == ours), theirs, ours))
    renaming = shared
    for likeness, theirs, ours in sorted(pairs, reverse=True):
        if likeness and theirs not in renaming and ours not in renaming.values():
            renaming[theirs] = ours
    for name in other.uses.keys() - renaming.keys():
        renaming[name] = f"{name}_" if name in renaming.values() else name
    return renaming


def _body_text(scope: Scope, renaming: dict[str, str]) -> str:
    """One statement or header to a line, with no docstring, and no definition at the top level."""
    body = [node for node in scope.node.body if node in scope.statements or scope.is_function]
    module = ast.Module([node for node in body if not is_docstring(node)], [])
    if renaming:
        module = copy.deepcopy(module)
        for node in ast.walk(module):
            if isinstance(node, ast.Name):
                node.id = renaming.get(node.id, node.id)
    return ast.unparse(module)


def _rows_of(text: str) -> list[_Row]:
    lines = [line for line in text.split("\n") if line.strip()]
    return [_Row((len(line) - len(line.lstrip())) // 4, line.strip()) for line in lines]


def _own_rows(scope: Scope) -> list[_Row]:
    """As the student wrote them. A statement that runs over several lines is one row."""
    program = scope.program
    body = [node for node in scope.node.body if not is_docstring(node)]
    if not body or (scope.is_function and body[0].lineno == getattr(scope.node, "lineno", 0)):
        return []
    ends = {}
    for node in ast.walk(ast.Module(body, [])):
        if isinstance(node, ast.stmt):
            inner = getattr(node, "body", None)
            ends[node.lineno] = max(node.lineno, inner[0].lineno - 1) if inner else last_line(node)
    rows = []
    indents: list[int] = []
    line = body[0].lineno
    while line <= last_line(body[-1]):
        last = ends.get(line, line)
        width = len(program.indent(line))
        indents = [each for each in indents if each < width] + [width]
        text = " ".join(each.partition("#")[0].strip() for each in program.lines[line - 1 : last])
        rows.append(_Row(len(indents) - 1, text, line, last))
        line = last + 1
    return rows


def _hunks(ours: list[_Row], theirs: list[_Row]) -> list[_Hunk]:
    matcher = SequenceMatcher(None, [row.key for row in ours], [row.key for row in theirs], autojunk=False)
    hunks = []
    for change, start, end, first, last in matcher.get_opcodes():
        if change != "equal":
            hunks += _split(ours, start, end, theirs[first:last])
    return hunks


def _split(ours: list[_Row], start: int, end: int, theirs: list[_Row]) -> list[_Hunk]:
    """The two rows that are most alike make a hunk of their own, and so on above and below them."""
    if start == end or not theirs:
        return [_Hunk(start, end, theirs)] if theirs or start < end else []
    pairs = [(own, other) for own in range(start, end) for other in range(len(theirs))]
    own, other = max(pairs, key=lambda pair: _likeness(ours[pair[0]], theirs[pair[1]]))
    above = _split(ours, start, own, theirs[:other])
    below = _split(ours, own + 1, end, theirs[other + 1 :])
    return [*above, _Hunk(own, own + 1, [theirs[other]]), *below]


def _likeness(one: _Row, other: _Row) -> float:
    ours, theirs = Counter(one.key), Counter(other.key)
    return (ours & theirs).total() / (ours | theirs).total()


def _edit(scope: Scope, rows: list[_Row], hunks: Sequence[_Hunk], rank: int) -> Iterator[Edit]:
    """Nothing, if it would add too much."""
    program = scope.program
    old = tokens(" ".join(row.text for hunk in hunks for row in rows[hunk.start : hunk.end]))
    new = tokens(" ".join(row.text for hunk in hunks for row in hunk.rows))
    if (new - old).total() > MOST_ADDED:
        return
    lines: list[str] = []
    places: list[tuple[int, str]] = []
    done = hunks[0].start
    for hunk in hunks:
        for row in rows[done : hunk.start]:
            lines += program.lines[row.first - 1 : row.last]
        lines += [_indent(program, rows, row.depth) + row.text for row in hunk.rows]
        places += _places(rows, hunk)
        done = hunk.end
    # A neighbouring row comes too, so that there is always some text to replace and some to put there.
    first, last = hunks[0].start, done
    if first > 0:
        first -= 1
        lines[:0] = program.lines[rows[first].first - 1 : rows[first].last]
    elif last < len(rows):
        lines += program.lines[rows[last].first - 1 : rows[last].last]
        last += 1
    start, end = program.start_of_line(rows[first].first), program.end_of_line(rows[last - 1].last)
    changed = (new - old).total() + (old - new).total()
    cost = 2.6 + 1.2 * (len(places) - 1) + min(2.0, changed / 7) + rank / 100
    (line, place), *others = places
    text = "\n".join(lines)
    yield Edit(start, end, text, line, _LABEL, cost, place, elsewhere=tuple(others), is_of_whole_lines=True)


def _places(rows: list[_Row], hunk: _Hunk) -> list[tuple[int, str]]:
    if hunk.start < hunk.end:
        return [(row.first, "at") for row in rows[hunk.start : hunk.end]]
    if hunk.start < len(rows):
        return [(rows[hunk.start].first, "before")]
    return [(rows[-1].first, "after")]


def _indent(program: Program, rows: list[_Row], depth: int) -> str:
    for row in rows:
        if row.depth == depth:
            return program.indent(row.first)
    return _indent(program, rows, depth - 1) + "    "
