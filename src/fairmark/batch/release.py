"""Releasing an assignment, and keeping the gradebook's tests in step with the source."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader import utils
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import InstantiateTests

from fairmark.batch.audit import Audit
from fairmark.core.errors import FairmarkError
from fairmark.course import gradebook as book
from fairmark.course.blueprint import (
    Blueprint,
    authored_cells,
    grade_id,
    load_blueprints,
    read_instructor_notebook,
)
from fairmark.course.cells_table import stored_masters, update_cells
from fairmark.course.compile import Compiled, compile_assignment, is_marked, source_notebooks
from fairmark.course.extras import call_hook
from fairmark.course.file_writer import FileWriter
from fairmark.course.folder import QUIET, Course
from fairmark.course.selfcheck_files import for_students
from fairmark.course.submission import support_files
from fairmark.course.writing import replacing_folder

Say = Callable[[str], None]


class NeedsForce(FairmarkError):
    pass


def release(course: Course, assignment: str, *, force: bool, audit: bool, say: Say) -> list[Compiled]:
    """Nothing is changed unless all of it can be."""
    converter = GenerateAssignment(coursedir=course.directory, config=course.config, log=QUIET)
    folder = course.release(assignment)
    with course.locked(assignment, say):
        call_hook(course, converter.pre_convert_hook, assignment, ".", source_notebooks(course, assignment))
        compiled = compile_assignment(course, assignment)
        auditor = Audit(course, assignment, compiled)
        if audit:
            _require_sound(auditor, "Correct that, or pass --skip-audit to `fairmark release`.")
        if not force and folder.exists() and _differs(course, assignment, compiled):
            raise NeedsForce(f"{folder} exists and differs from the source. Pass --force to replace it.")
        notebooks = {
            f"{c.blueprint.name}.ipynb": (nbformat.v4.writes(c.release) + "\n").encode() for c in compiled
        }
        with replacing_folder(folder) as new:
            FileWriter(converter.permissions, course.directory.groupshared).write(
                new, auditor.files | notebooks
            )
            if not converter.no_database:
                with book.Gradebook(course) as gradebook:
                    update_cells(course, gradebook, assignment, compiled)
        call_hook(course, converter.post_convert_hook, assignment, ".", source_notebooks(course, assignment))
    return compiled


def current_blueprints(
    course: Course, gradebook: book.Gradebook, assignment: str, say: Say
) -> list[Blueprint]:
    """The tests to grade by. Changes in the source are taken up, if the solution passes them."""
    with gradebook.transaction() as db:
        stored = stored_masters(db, assignment)
    if not stored:
        update_cells(course, gradebook, assignment, compile_assignment(course, assignment))
    elif _tests_edited(course, assignment, stored):
        try:
            compiled = compile_assignment(course, assignment)
            if {each.blueprint.name: each.masters for each in compiled} != stored:
                _require_sound(Audit(course, assignment, compiled), "")
                update_cells(course, gradebook, assignment, compiled)
                say(f"The source of {assignment} has changed since release. Grading by the current source.")
        except FairmarkError as error:
            say(f"The source of {assignment} has changed, but grading is by the released tests. {error}")
    with gradebook.transaction() as db:
        return load_blueprints(course, db, assignment)


def _require_sound(auditor: Audit, advice: str) -> None:
    for _, finding in auditor.quick():
        if problems := finding.problems:
            more = f" ({len(problems) - 3} more: see `fairmark audit`.)" if problems[3:] else ""
            raise FairmarkError(f"Not released. {' '.join(problems[:3])}{more} {advice}".strip())


def _differs(course: Course, assignment: str, compiled: list[Compiled]) -> bool:
    def content(notebook: NotebookNode) -> list[object]:
        return [(cell.source, cell.metadata.get("nbgrader", {}).get("points")) for cell in notebook.cells]

    folder = course.release(assignment)
    released = {path.stem: content(read_instructor_notebook(path)) for path in folder.glob("*.ipynb")}
    return released != {each.blueprint.name: content(each.release) for each in compiled} or any(
        not (folder / name).is_file() or (folder / name).read_bytes() != path.read_bytes()
        for name, path in support_files(course, assignment).items()
    )


def _tests_edited(course: Course, assignment: str, stored: dict[str, dict[str, book.Master]]) -> bool:
    """A quick look, which spares compiling the source on every run."""
    autotest = InstantiateTests(config=course.config).autotest_delimiter
    for name, masters in stored.items():
        cells = {grade_id(c): c for c in authored_cells(course, assignment, name) if is_marked(c)}
        for id, cell in cells.items():
            master = masters.get(id)
            if master is None or (
                utils.is_grade(cell) and cell.metadata.nbgrader.get("points") != master.points
            ):
                return True
            if master.locked and autotest not in cell.source and for_students(cell.source) != master.source:
                return True
        # Cells that the source lacks may be a header given on nbgrader's command line, so go by age.
        source, released = (
            top / f"{name}.ipynb" for top in (course.source(assignment), course.release(assignment))
        )
        if cells and masters.keys() - cells.keys() and _modified(source) > _modified(released):
            return True
    return False


def _modified(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0
