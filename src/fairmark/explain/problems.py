"""Which of a student's cells each failed test depends on, as far as the text tells."""

from __future__ import annotations

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath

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
    tests: dict[int, list[Step]] = {}
    for step in steps:
        if step.role == "test" and (answer := cells.answer_of(step)) is not None:
            tests.setdefault(answer, []).append(step)
    lost = [answer for answer in sorted(tests) if any(step.name in failed for step in tests[answer])]
    problems = []
    for answer in lost:
        needs, current = cells.needs(answer, tests[answer])
        helpers = [each for each in current if each in cells.own and each not in lost]
        helpers.sort(key=lambda each: each not in tests)
        suspects = sorted([*helpers[1 - _MOST_SUSPECTS :], answer])
        texts = [tidied(cells.steps[each].source).text for each in needs if each in cells.own]
        # A file of their own, which the answer may import or read, makes it unlike anyone else's.
        mentioned = code_text.words("\n".join(texts))
        owner = student if any(PurePath(name).stem in mentioned for name in files) else ""
        outcome = [(step.name, step.name in failed) for step in tests[answer]]
        problems.append(
            Problem(
                blueprint.name,
                answer,
                [step.position for step in tests[answer]],
                [each for each in suspects if len(cells.steps[each].source) <= LONGEST_CELL],
                {each: [step.position for step in tests[each]] for each in helpers if each in tests},
                needs,
                [each for each in needs if each in lost and each != answer],
                hashlib.sha256(repr([blueprint.name, outcome, texts, owner]).encode()).hexdigest(),
            )
        )
    return problems


class _Cells:
    def __init__(self, blueprint: Blueprint, steps: list[Step]) -> None:
        self._blueprint = blueprint
        self.steps = {step.position: step for step in steps}
        self.own = {
            step.position
            for step in steps
            if step.role == "answer"
            or (step.role == "plain" and code_text.plain(step.source) not in blueprint.texts)
        }
        self._answers = {step.name: step.position for step in steps if step.role == "answer"}
        self._binders: dict[str, list[int]] = {}
        for step in steps:
            original = blueprint.named.get(step.name)
            # An answer is held to the names in its stub, even if the student misspelt them.
            for name in code_text.names_bound(step.source) | (original.answer_names if original else set()):
                self._binders.setdefault(name, []).append(step.position)

    def answer_of(self, test: Step) -> int | None:
        """The last of the student's cells that the test uses directly, or else the answer above it."""
        used = [self._last_binder(name, test.position) for name in self._names_tested(test)]
        above = self._blueprint.answer_for(test.name)
        fallback = self._answers.get(above.name) if above else None
        return max((each for each in used if each in self.own), default=fallback)

    def needs(self, answer: int, tests: list[Step]) -> tuple[list[int], list[int]]:
        """The cells that the tests depend on, and those of them whose names no later cell has rebound."""
        end = tests[-1].position
        needs, current = {answer}, {answer}
        pending = [*names_used(self.steps[answer].source), *(n for t in tests for n in self._names_tested(t))]
        seen: set[str] = set()
        while pending:
            if (name := pending.pop()) not in seen:
                seen.add(name)
                binders = [each for each in self._binders.get(name, ()) if each < end]
                current.update(binders[-1:])
                for each in set(binders) - needs:
                    needs.add(each)
                    pending += names_used(self.steps[each].source) if self.steps[each].role != "test" else ()
        return sorted(needs), sorted(current)

    def _names_tested(self, test: Step) -> frozenset[str]:
        if not test.exercise:
            return names_used(test.source) - code_text.names_bound(test.source)
        above = self._blueprint.answer_for(test.name)
        return (
            frozenset([test.exercise]) if test.exercise in self._binders or not above else above.answer_names
        )

    def _last_binder(self, name: str, before: int) -> int:
        return max((each for each in self._binders.get(name, ()) if each < before), default=-1)


@lru_cache(maxsize=512)
def names_used(source: str) -> frozenset[str]:
    """The global names that a cell's code may read."""
    if magics.parse(source) is None:
        return frozenset(code_text.words(source))
    return frozenset(flow.names_read(source))


def setting(source: str, names: set[str]) -> set[str]:
    """The cell's top-level statements that set any of the names."""
    return {each for each in code_text.statements(source) if names & code_text.names_bound(each)}
