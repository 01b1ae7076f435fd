"""Finding, in the student's own cells, the line that their process said was at fault."""

from __future__ import annotations

from typing import NamedTuple

from nbformat import NotebookNode

from fairmark.checks.results import Where
from fairmark.notebook.blueprint import Blueprint, grade_id


class _Match(NamedTuple):
    """A line with the reported text. The least is the likeliest."""

    lines_off: int  # from the reported line number
    cells_above: int  # the test
    line: int
    cell: str


def locate(reported: Where, blueprint: Blueprint, notebook: NotebookNode, before: int) -> Where | None:
    """The line with the reported text, in a cell above position `before`. None if the student wrote none.

    Of several, it is the one nearest to the reported line number, and then the one nearest to the test.
    """
    text = reported.text.strip()
    if not text:
        return None
    matches = []
    for position, cell in enumerate(notebook.cells[:before]):
        original = blueprint.named.get(grade_id(cell))
        is_own = original is None or original.role == "answer"
        if cell.cell_type != "code" or not is_own:
            continue
        name = grade_id(cell) or cell.get("id", "")
        lines = cell.source.split("\n")
        # IPython drops a cell's leading blank lines before it counts.
        blank = next((number for number, line in enumerate(lines) if line.strip()), 0)
        for number, line in enumerate(lines, start=1):
            if line.strip() == text:
                matches.append(_Match(abs(number - blank - reported.line), before - position, number, name))
    if not matches:
        return None
    best = min(matches)
    return Where(best.cell, best.line, reported.by, text)
