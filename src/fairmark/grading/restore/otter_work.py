"""Work that was done in Otter's release of an assignment that has since been imported."""

from __future__ import annotations

import re
from dataclasses import replace

from fairmark.notebook import otter_markers
from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.notebook.notebook_file import SubmittedCell

_CHECK = re.compile(r"""^(?:\w+\()?\w+\.check\(\s*["']([^"']+)["']""", re.MULTILINE)
# What Otter adds to the instructor's text, and its own cells of text.
_ADDED = re.compile(r"<!-- (?:BEGIN|END) QUESTION -->\n*|\n+_Points:_ [\d.]+\s*\Z")
_OWN_TEXTS = ("## Submission\n\nMake sure you have run all cells", "---\n\nTo double-check your work")


def as_if_ours(blueprint: Blueprint, cells: list[SubmittedCell]) -> list[SubmittedCell] | None:
    """Each check becomes its question's tests, and the rest of Otter goes. None for other work."""
    grader = otter_markers.grader_name([cell.source for cell in cells if cell.cell_type == "code"])
    if not grader or otter_markers.grader_name([original.source for original in blueprint.cells]):
        return None
    # Otter counts the last check of a question.
    last_check = {name: cell for cell in cells for name in _CHECK.findall(cell.source)}
    ours = []
    for cell in cells:
        if cell.cell_type == "code":
            text = otter_markers.without_otter(cell.source, grader)
        else:
            text = _ADDED.sub("", cell.source)
        if (text.strip() or text == cell.source) and not text.startswith(_OWN_TEXTS):
            ours.append(replace(cell, source=text))
        for name in _CHECK.findall(cell.source):
            if last_check[name] is cell:
                ours += map(_submitted, _tests_of(blueprint, name))
    return ours


def _tests_of(blueprint: Blueprint, question: str) -> list[InstructorCell]:
    named = re.compile(rf"{re.escape(otter_markers.as_id(question))}-test(?:-\d+)?")
    return [each for each in blueprint.cells if each.role == "test" and named.fullmatch(each.name)]


def _submitted(test: InstructorCell) -> SubmittedCell:
    return SubmittedCell("code", test.public, test.cell_id, test.metadata["nbgrader"])
