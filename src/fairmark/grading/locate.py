"""Finding, in the student's own cells, the line that their process said was at fault."""

from __future__ import annotations

from nbformat import NotebookNode

from fairmark.checks.results import Where
from fairmark.notebook.blueprint import Blueprint, grade_id


def locate(reported: Where, blueprint: Blueprint, notebook: NotebookNode, before: int) -> Where | None:
    """The line with the reported text, in a cell above position `before`. None if the student wrote none.

    Of several, it is the one nearest to the reported line number, and then the one nearest to the test.
    """
    text = reported.text.strip()
    found = []
    for position, cell in enumerate(notebook.cells[:before] if text else []):
        original = blueprint.named.get(grade_id(cell))
        if cell.cell_type == "code" and (original is None or original.role == "answer"):
            lines = cell.source.split("\n")
            # IPython drops a cell's leading blank lines before it counts.
            blank = next((number for number, line in enumerate(lines) if line.strip()), 0)
            found += [
                (abs(number - blank - reported.line), -position, number, grade_id(cell) or cell.get("id", ""))
                for number, line in enumerate(lines, start=1)
                if line.strip() == text
            ]
    if not found:
        return None
    _, _, number, name = min(found)
    return Where(name, number, reported.by, text)
