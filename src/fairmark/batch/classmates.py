"""The right answers in a class, from which `--explain` learns other ways to write each one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from fairmark.course.results import read_result
from fairmark.explain.program import tidied
from fairmark.notebook.blueprint import Blueprint
from fairmark.pages.graded import read_cells

_MOST_READ = 500  # submissions
_MOST_KEPT = 300  # of each answer
_LONGEST = 4000  # characters


def right_answers(blueprint: Blueprint, graded: Sequence[Path]) -> dict[str, list[str]]:
    """By the answer's grade id, the distinct texts that got full marks in every test of theirs."""
    tests = defaultdict(list)
    for cell in blueprint.cells:
        answer = blueprint.answer_for(cell.name) if cell.role == "test" else None
        if answer:
            tests[answer.name].append(cell.name)

    found: dict[str, dict[str, None]] = defaultdict(dict)
    for folder in graded[:_MOST_READ]:
        result = read_result(folder)
        marks = result.notebooks.get(blueprint.name, {}) if result else {}
        passed = {name for name, mark in marks.items() if mark.score == mark.max_score}
        wanted = {name for name in tests if passed.issuperset(tests[name]) and len(found[name]) < _MOST_KEPT}
        for each in (read_cells(folder, blueprint.name) or []) if wanted else []:
            if each.name in wanted and len(each.source) <= _LONGEST:
                found[each.name][tidied(each.source).text] = None
    return defaultdict(list, {name: list(texts) for name, texts in found.items()})
