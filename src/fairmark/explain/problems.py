"""Which of a student's cells each failed test depends on, as far as the text tells."""

from __future__ import annotations

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

from fairmark.checks.source import flow, magics
from fairmark.explain.program import tidied
from fairmark.grading.job import Step
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint

_MOST_SUSPECTS = 3
LONGEST_CELL = 20_000  # characters; a longer cell is not searched


@dataclass
class Problem:
    """One answer that lost marks. Cells are named by their positions."""

    notebook: str
    answer: int
    tests: list[int]  # all of that answer's, passed or not
    suspects: list[int]  # the cells to edit: the answer, and the student's other cells that it uses
    trusted: dict[int, list[int]]  # those suspects that passed tests of their own, with these tests
    needs: list[int]  # every cell that the tests depend on
    broken: list[int]  # those of them that are other answers, and lost marks themselves
    key: str  # equal for students whose answers, with all that they use, are equal


def find_problems(
    blueprint: Blueprint, steps: list[Step], failed: Collection[str], student: str, files: Collection[str]
) -> list[Problem]:
    """`failed` holds the grade ids of the tests that lost marks, and `files` the student's own."""
    cells = _Cells(blueprint, steps)
    tests_of = cells.tests_by_answer()
    lost = [answer for answer in sorted(tests_of) if _any_failed(tests_of[answer], failed)]
    variant = blueprint.variant_in(step.source for step in steps)
    problems = []
    for answer in lost:
        tests = tests_of[answer]
        needs, current = cells.needs(answer, tests)
        helpers = sorted(cells.own.intersection(current).difference(lost))
        # Those with no tests of their own go last, and so are the first to be suspected.
        helpers.sort(key=lambda helper: helper not in tests_of)
        suspects = sorted([*helpers[1 - _MOST_SUSPECTS :], answer])
        searched = [position for position in suspects if len(cells.steps[position].source) <= LONGEST_CELL]
        trusted = {helper: _positions(tests_of[helper]) for helper in helpers if helper in tests_of}
        broken = sorted(set(needs).intersection(lost) - {answer})

        texts = [tidied(cells.steps[position].source).text for position in needs if position in cells.own]
        # A file of their own, which the answer may import or read, makes it unlike anyone else's.
        owner = student if _mention_any(texts, files) else ""
        outcome = [(test.name, test.name in failed) for test in tests]
        key = hashlib.sha256(repr([blueprint.name, variant, outcome, texts, owner]).encode()).hexdigest()
        problems.append(
            Problem(blueprint.name, answer, _positions(tests), searched, trusted, needs, broken, key)
        )
    return problems


def _any_failed(tests: list[Step], failed: Collection[str]) -> bool:
    return any(test.name in failed for test in tests)


def _positions(steps: list[Step]) -> list[int]:
    return [step.position for step in steps]


def _mention_any(texts: list[str], files: Collection[str]) -> bool:
    words = code_text.words("\n".join(texts))
    return any(PurePath(name).stem in words for name in files)


class _Needs(NamedTuple):
    cells: list[int]  # all that some tests depend on
    current: list[int]  # those of them whose names no later cell has rebound


class _Cells:
    """One student's notebook. `own` has the cells that they wrote, and `_binders` those that set a name."""

    def __init__(self, blueprint: Blueprint, steps: list[Step]) -> None:
        self._blueprint = blueprint
        self.steps = {step.position: step for step in steps}
        self.own = {step.position for step in steps if self._is_own(step)}
        self._tests = [step for step in steps if step.role == "test"]
        self._answers = {step.name: step.position for step in steps if step.role == "answer"}
        self._binders: dict[str, list[int]] = {}
        for step in steps:
            names = set(code_text.names_bound(step.source))
            # An answer is held to the names in its stub, even if the student misspelt them.
            if original := blueprint.named.get(step.name):
                names |= original.answer_names
            for name in names:
                self._binders.setdefault(name, []).append(step.position)

    def _is_own(self, step: Step) -> bool:
        if step.role == "plain":
            return code_text.plain(step.source) not in self._blueprint.texts
        return step.role == "answer"

    def tests_by_answer(self) -> dict[int, list[Step]]:
        tests: dict[int, list[Step]] = {}
        for test in self._tests:
            answer = self._answer_of(test)
            if answer is not None:
                tests.setdefault(answer, []).append(test)
        return tests

    def _answer_of(self, test: Step) -> int | None:
        """The last of the student's cells that the test uses directly, or else the answer above it."""
        used = [self._last_binder(name, test.position) for name in self._names_tested(test)]
        above = self._blueprint.answer_for(test.name)
        fallback = self._answers.get(above.name) if above else None
        return max(self.own.intersection(used), default=fallback)

    def needs(self, answer: int, tests: list[Step]) -> _Needs:
        end = tests[-1].position
        needs, current = {answer}, {answer}
        pending = list(names_used(self.steps[answer].source))
        for test in tests:
            pending += self._names_tested(test)
        seen: set[str] = set()
        while pending:
            name = pending.pop()
            if name in seen:
                continue
            seen.add(name)
            binders = self._binders_before(name, end)
            if binders:
                current.add(binders[-1])
            for position in set(binders) - needs:
                needs.add(position)
                if self.steps[position].role != "test":
                    pending += names_used(self.steps[position].source)
        return _Needs(sorted(needs), sorted(current))

    def _names_tested(self, test: Step) -> frozenset[str]:
        if not test.exercise:
            return names_used(test.source) - code_text.names_bound(test.source)
        above = self._blueprint.answer_for(test.name)
        if above and test.exercise not in self._binders:
            return above.answer_names
        return frozenset([test.exercise])

    def _binders_before(self, name: str, end: int) -> list[int]:
        return [position for position in self._binders.get(name, ()) if position < end]

    def _last_binder(self, name: str, before: int) -> int:
        return max(self._binders_before(name, before), default=-1)


@lru_cache(maxsize=512)
def names_used(source: str) -> frozenset[str]:
    """The global names that a cell's code may read."""
    if magics.parse(source) is None:
        return frozenset(code_text.words(source))
    return frozenset(flow.names_read(source))


def setting(source: str, names: set[str]) -> set[str]:
    """The cell's top-level statements that set any of the names."""
    return {text for text in code_text.statements(source) if names & code_text.names_bound(text)}
