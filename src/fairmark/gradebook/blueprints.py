"""Blueprints for grading. As in nbgrader, the tests come from the gradebook.

The order of cells, which the gradebook lacks, comes from the release.
"""

from __future__ import annotations

import json
from dataclasses import asdict

from nbformat import NotebookNode
from sqlalchemy import Connection

from fairmark.basics.errors import FairmarkError
from fairmark.basics.writing import replacing_file
from fairmark.checks.cells.options import MAGIC
from fairmark.course.folder import Course
from fairmark.course.source import authored_cells, notebook_paths
from fairmark.gradebook import tables as book
from fairmark.judge.solution.solution_cell import SolutionCell
from fairmark.notebook.blueprint import (
    Blueprint,
    grade_id,
    instructor_cells,
    read_instructor_notebook,
    solution_cells,
    with_tests,
)
from fairmark.notebook.compiled import Compiled

# Written by `release` in Course.state(): {notebook: [ids of cells added since the first release]}.
ADDED_FILE = "added.json"
# Beside it: {"version": 1, "notebooks": {notebook: [its solution's cells]}}. The gradebook holds only stubs.
SOLUTION_FILE = "solution.json"
_SOLUTION_VERSION = 1


def load_blueprints(course: Course, db: Connection, assignment: str) -> list[Blueprint]:
    added = read_added(course, assignment)
    saved = _saved_solutions(course, assignment)
    blueprints = []
    for notebook in book.notebook_rows(db, assignment):
        stored_cells = book.read_stored_cells(db, notebook.id)
        authored = authored_cells(course, assignment, notebook.name)
        layout = _layout(course, assignment, notebook.name, set(stored_cells), authored)
        originals = instructor_cells(course.config, layout, stored_cells, authored)
        for original in originals:
            original.added_later = original.name in added.get(notebook.name, [])
        blueprint = Blueprint(notebook.name, originals, json.loads(notebook.kernelspec or "{}"))
        if any(original.judged for original in originals):
            solution = saved.get(notebook.name) or solution_cells(course.config, authored)
            blueprint.solution = with_tests(solution, originals)
            if {cell.name for cell in blueprint.solution if cell.judged} != {
                c.name for c in originals if c.judged
            }:
                raise FairmarkError(
                    f"The judged cells of {notebook.name} in the gradebook are not those in the source, so "
                    f"their solution is unknown. Run `fairmark release {assignment} --force`."
                )
        blueprints.append(blueprint)
    return blueprints


def save_solutions(course: Course, assignment: str, compiled: list[Compiled]) -> None:
    """Keep the solution that goes with the gradebook's tests, so that a broken edit changes no mark."""
    blueprints = [each.blueprint for each in compiled if each.blueprint.solution]
    path = course.state(assignment) / SOLUTION_FILE
    if blueprints or path.exists():
        notebooks = {each.name: list(map(asdict, each.solution)) for each in blueprints}
        with replacing_file(path) as record:
            record.write(json.dumps({"version": _SOLUTION_VERSION, "notebooks": notebooks}).encode())


def solution_edited(course: Course, assignment: str) -> bool:
    """Whether the code that `%%judge` cells compare with is no longer the code that was last audited."""
    saved = _saved_solutions(course, assignment)

    def code(cells: list[SolutionCell]) -> list[tuple[str, str]]:
        return [(cell.name, "" if cell.role == "test" else cell.source) for cell in cells]

    return any(
        code(solution_cells(course.config, authored_cells(course, assignment, path.stem)))
        != code(saved.get(path.stem, []))
        for path in notebook_paths(course, assignment).values()
        # Most courses have no such cell, and are spared the parsing.
        if path.stem in saved or MAGIC.encode() in path.read_bytes()
    )


def _saved_solutions(course: Course, assignment: str) -> dict[str, list[SolutionCell]]:
    path = course.state(assignment) / SOLUTION_FILE
    if not path.exists():
        return {}
    advice = f"Run `fairmark release {assignment} --force`."
    try:
        record = json.loads(path.read_bytes())
        if record["version"] != _SOLUTION_VERSION:
            raise FairmarkError(f"{path} was written by a later fairmark. Upgrade this one.")
        return {name: [SolutionCell(**cell) for cell in cells] for name, cells in record["notebooks"].items()}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise FairmarkError(f"{path} is damaged. {advice}") from error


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
