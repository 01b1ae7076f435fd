"""Releasing an assignment."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import nbformat
from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment

from fairmark.basics.errors import FairmarkError
from fairmark.basics.writing import replacing_folder
from fairmark.build.audit import Audit
from fairmark.build.compile import compile_assignment, source_notebooks
from fairmark.build.current_tests import require_same_variants, require_sound
from fairmark.checks.cells.options import split_cell
from fairmark.course.file_writer import FileWriter
from fairmark.course.folder import QUIET, Course
from fairmark.course.submission import support_files
from fairmark.gradebook import tables as book
from fairmark.gradebook.cells_table import read_assignment_cells, update_cells
from fairmark.grading.preprocessors import call_hook
from fairmark.notebook.blueprint import read_instructor_notebook
from fairmark.notebook.code_text import importing_selfcheck
from fairmark.notebook.compiled import Compiled


class NeedsForce(FairmarkError):
    pass


def release(
    course: Course, assignment: str, *, force: bool, audit: bool, say: Callable[[str], None]
) -> list[Compiled]:
    """Nothing is changed unless all of it can be."""
    converter = GenerateAssignment(coursedir=course.directory, config=course.config, log=QUIET)
    folder = course.release(assignment)
    with course.locked(assignment, say):
        call_hook(course, converter.pre_convert_hook, assignment, ".", source_notebooks(course, assignment))
        compiled = compile_assignment(course, assignment)
        if course.submitters(assignment) and book.exists(course):
            with book.Gradebook(course) as gradebook, gradebook.transaction() as db:
                require_same_variants(compiled, read_assignment_cells(db, assignment))
        for remark in _overruled_points(compiled):
            say(remark)
        auditor = Audit(course, assignment, compiled)
        if audit:
            require_sound(auditor, "Correct that, or pass --skip-audit to `fairmark release`.")
            for warning in auditor.warnings():
                say(warning)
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


def _overruled_points(compiled: list[Compiled]) -> Iterator[str]:
    for cell in (cell for each in compiled for cell in each.blueprint.cells if cell.judged):
        typed = split_cell(cell.source)[0].points
        if typed is not None and typed != cell.points:
            yield f"The cell {cell.name} says --points {typed:g}, but its metadata gives {cell.points:g}."


def _differs(course: Course, assignment: str, compiled: list[Compiled]) -> bool:
    def content(notebook: NotebookNode) -> list[object]:
        return [
            (importing_selfcheck(cell.source), cell.metadata.get("nbgrader", {}).get("points"))
            for cell in notebook.cells
        ]

    folder = course.release(assignment)
    released = {path.stem: content(read_instructor_notebook(path)) for path in folder.glob("*.ipynb")}
    return released != {each.blueprint.name: content(each.release) for each in compiled} or any(
        not (folder / name).is_file() or (folder / name).read_bytes() != path.read_bytes()
        for name, path in support_files(course, assignment).items()
    )
