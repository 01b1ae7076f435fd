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


def solutions(authored: list[NotebookNode]) -> dict[str, str]:
    return {grade_id(cell): cell.source for cell in authored if utils.is_solution(cell)}
