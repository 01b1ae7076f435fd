"""Keeping the gradebook's tests in step with the source."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from nbgrader import utils
from nbgrader.preprocessors import InstantiateTests

from fairmark.basics.errors import FairmarkError
from fairmark.build.audit import Audit
from fairmark.build.compile import compile_assignment, is_marked
from fairmark.build.selfcheck_files import for_students
from fairmark.course.folder import Course
from fairmark.course.source import authored_cells
from fairmark.gradebook import tables as book
from fairmark.gradebook.blueprints import load_blueprints
from fairmark.gradebook.cells_table import read_assignment_cells, update_cells
from fairmark.notebook.blueprint import Blueprint, StoredCell, grade_id


def current_blueprints(
    course: Course, gradebook: book.Gradebook, assignment: str, say: Callable[[str], None]
) -> list[Blueprint]:
    """The tests to grade by. Changes in the source are taken up, if the solution passes them."""
    with gradebook.transaction() as db:
        stored = read_assignment_cells(db, assignment)
    if not stored:
        update_cells(course, gradebook, assignment, compile_assignment(course, assignment))
    elif _tests_edited(course, assignment, stored):
        try:
            compiled = compile_assignment(course, assignment)
            if {each.blueprint.name: each.stored_cells for each in compiled} != stored:
                require_sound(Audit(course, assignment, compiled), "")
                update_cells(course, gradebook, assignment, compiled)
                say(f"The source of {assignment} has changed since release. Grading by the current source.")
        except FairmarkError as error:
            say(f"The source of {assignment} has changed, but grading is by the released tests. {error}")
    with gradebook.transaction() as db:
        return load_blueprints(course, db, assignment)


def require_sound(auditor: Audit, advice: str) -> None:
    for _, finding in auditor.quick():
        if problems := finding.problems:
            more = f" ({len(problems) - 3} more: see `fairmark audit`.)" if problems[3:] else ""
            raise FairmarkError(f"Not released. {' '.join(problems[:3])}{more} {advice}".strip())


def _tests_edited(course: Course, assignment: str, stored: dict[str, dict[str, StoredCell]]) -> bool:
    """A quick look, which spares compiling the source on every run."""
    autotest = InstantiateTests(config=course.config).autotest_delimiter
    for name, stored_cells in stored.items():
        cells = {grade_id(c): c for c in authored_cells(course, assignment, name) if is_marked(c)}
        for id, cell in cells.items():
            stored_cell = stored_cells.get(id)
            if stored_cell is None or (
                utils.is_grade(cell) and cell.metadata.nbgrader.get("points") != stored_cell.points
            ):
                return True
            if (
                stored_cell.locked
                and autotest not in cell.source
                and for_students(cell.source) != stored_cell.source
            ):
                return True
        # Cells that the source lacks may be a header given on nbgrader's command line, so go by age.
        source, released = (
            top / f"{name}.ipynb" for top in (course.source(assignment), course.release(assignment))
        )
        if cells and stored_cells.keys() - cells.keys() and _modified(source) > _modified(released):
            return True
    return False


def _modified(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0
