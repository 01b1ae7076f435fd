"""Reading the instructor's notebooks in source/."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.preprocessors import IncludeHeaderFooter

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import Course
from fairmark.notebook.blueprint import read_instructor_notebook
from fairmark.notebook.markup import apply_markup
from fairmark.notebook.text_source import is_text_notebook, read_text_notebook


def notebook_paths(course: Course, assignment: str) -> dict[str, Path]:
    """By name. Of files that jupytext pairs, the one that was saved last counts, as in `jupytext --sync`."""
    found = defaultdict(list)
    for path in sorted(course.source(assignment).glob("[!.]*")):
        if path.suffix == ".ipynb" or (path.is_file() and is_text_notebook(path)):
            found[path.stem].append(path)
    return {name: max(paths, key=_saved) for name, paths in found.items()}


def _saved(path: Path) -> float:
    """Jupyter writes the text of a pair just after its notebook, and only the notebook has attachments."""
    return path.stat().st_mtime + (path.suffix == ".ipynb")


def read_source(path: Path) -> NotebookNode:
    notebook = read_instructor_notebook(path) if path.suffix == ".ipynb" else read_text_notebook(path)
    notebook.metadata.pop("jupytext", None)  # or a student's Jupyter would look for the text
    return notebook


def authored_cells(course: Course, assignment: str, notebook: str) -> list[NotebookNode]:
    """The cells in source/, between the course's header and footer. Empty if there is no such notebook.

    Typed markers have become metadata. One that is mistyped is left for compiling to report, as grading
    by the released tests must still be possible.
    """
    path = notebook_paths(course, assignment).get(notebook)
    if not path:
        return []
    frame = IncludeHeaderFooter(config=course.config)
    paths = [course.root / part for part in (frame.header, path, frame.footer) if part]
    cells = [cell for part in paths if part.exists() for cell in read_source(part).cells]
    with suppress(FairmarkError):
        mark_up(course, assignment, path, cells)
    return cells


def mark_up(course: Course, assignment: str, source: Path, cells: list[NotebookNode]) -> None:
    """Turn the typed markers in a source notebook's cells into metadata, in place."""
    path = course.release(assignment) / f"{source.stem}.ipynb"

    def released() -> list[NotebookNode]:
        with suppress(FairmarkError, OSError):  # there may be none yet, or a broken one
            return read_instructor_notebook(path).cells
        return []

    apply_markup(course.config, cells, released, source.name)
