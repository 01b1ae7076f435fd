"""A source notebook after compiling, and synthetic submissions made from it."""

from __future__ import annotations

import copy
from dataclasses import dataclass

from nbformat import NotebookNode
from nbgrader import utils

from fairmark.notebook.blueprint import (
    Blueprint,
    StoredCell,
    grade_id,
)
from fairmark.notebook.variants import Variants


@dataclass
class Compiled:
    release: NotebookNode
    authored: list[NotebookNode]
    stored_cells: dict[str, StoredCell]
    blueprint: Blueprint


def answered(release: NotebookNode, answers: dict[str, str]) -> NotebookNode:
    """A release with these texts in its answer cells, as a synthetic submission."""
    notebook = copy.deepcopy(release)
    for cell in notebook.cells:
        cell.source = answers.get(grade_id(cell), cell.source)
    return notebook


def with_id(release: NotebookNode, variants: Variants | None, id: str) -> NotebookNode:
    """A release with a student's id typed in, if it asks for one."""
    if not variants:
        return release
    notebook = copy.deepcopy(release)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.source = variants.filled_in(cell.source, id)
    return notebook


def solutions(authored: list[NotebookNode]) -> dict[str, str]:
    return {grade_id(cell): cell.source for cell in authored if utils.is_solution(cell)}
