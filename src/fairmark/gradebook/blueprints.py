"""Blueprints for grading. As in nbgrader, the tests come from the gradebook.

The order of cells, which the gradebook lacks, comes from the release.
"""

from __future__ import annotations

import json

from nbformat import NotebookNode
from sqlalchemy import Connection

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import Course
from fairmark.course.source import authored_cells
from fairmark.gradebook import tables as book
from fairmark.notebook.blueprint import (
    Blueprint,
    grade_id,
    instructor_cells,
    read_instructor_notebook,
)

# Written by `release` in Course.state(): {notebook: [ids of cells added since the first release]}.
ADDED_FILE = "added.json"


def load_blueprints(course: Course, db: Connection, assignment: str) -> list[Blueprint]:
    added = read_added(course, assignment)
    blueprints = []
    for notebook in book.notebook_rows(db, assignment):
        stored_cells = book.read_stored_cells(db, notebook.id)
        authored = authored_cells(course, assignment, notebook.name)
        layout = _layout(course, assignment, notebook.name, set(stored_cells), authored)
        originals = instructor_cells(course.config, layout, stored_cells, authored)
        for original in originals:
            original.added_later = original.name in added.get(notebook.name, [])
        blueprints.append(Blueprint(notebook.name, originals, json.loads(notebook.kernelspec or "{}")))
    return blueprints


def read_added(course: Course, assignment: str) -> dict[str, list[str]]:
    record = course.state(assignment) / ADDED_FILE
    return json.loads(record.read_bytes()) if record.exists() else {}


def _layout(
    course: Course, assignment: str, notebook: str, names: set[str], authored: list[NotebookNode]
) -> list[NotebookNode]:
    released = course.release(assignment) / f"{notebook}.ipynb"
    for cells in (read_instructor_notebook(released).cells if released.exists() else [], authored):
        if cells and names <= {grade_id(cell) for cell in cells}:
            return cells
    raise FairmarkError(
        f"The gradebook's cells for {notebook} match neither the release nor the source. "
        f"Run `fairmark release {assignment} --force`."
    )
