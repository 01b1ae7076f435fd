"""Reading the instructor's notebooks in source/."""

from __future__ import annotations

from nbformat import NotebookNode
from nbgrader.preprocessors import IncludeHeaderFooter

from fairmark.course.folder import Course
from fairmark.notebook.blueprint import (
    read_instructor_notebook,
)


def authored_cells(course: Course, assignment: str, notebook: str) -> list[NotebookNode]:
    """The cells in source/, between the course's header and footer. Empty if there is no such notebook."""
    path = course.source(assignment) / f"{notebook}.ipynb"
    if not path.exists():
        return []
    frame = IncludeHeaderFooter(config=course.config)
    paths = [course.root / part for part in (frame.header, path, frame.footer) if part]
    return [cell for part in paths if part.exists() for cell in read_instructor_notebook(part).cells]
