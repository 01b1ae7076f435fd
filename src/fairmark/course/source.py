"""Reading the instructor's notebooks in source/."""

from __future__ import annotations

from contextlib import suppress

from nbformat import NotebookNode
from nbgrader.preprocessors import IncludeHeaderFooter

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import Course
from fairmark.notebook.blueprint import read_instructor_notebook
from fairmark.notebook.markup import apply_markup


def authored_cells(course: Course, assignment: str, notebook: str) -> list[NotebookNode]:
    """The cells in source/, between the course's header and footer. Empty if there is no such notebook.

    Typed markers have become metadata. One that is mistyped is left for compiling to report, as grading
    by the released tests must still be possible.
    """
    path = course.source(assignment) / f"{notebook}.ipynb"
    if not path.exists():
        return []
    frame = IncludeHeaderFooter(config=course.config)
    paths = [course.root / part for part in (frame.header, path, frame.footer) if part]
    cells = [cell for part in paths if part.exists() for cell in read_instructor_notebook(part).cells]
    with suppress(FairmarkError):
        mark_up(course, assignment, notebook, cells)
    return cells


def mark_up(course: Course, assignment: str, notebook: str, cells: list[NotebookNode]) -> None:
    """Turn the typed markers in a source notebook's cells into metadata, in place."""
    path = course.release(assignment) / f"{notebook}.ipynb"

    def released() -> list[NotebookNode]:
        with suppress(FairmarkError, OSError):  # there may be none yet, or a broken one
            return read_instructor_notebook(path).cells
        return []

    apply_markup(course.config, cells, released, path.name)
