"""Loading the preprocessors that a course's configuration names."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from traitlets.utils.importstring import import_item

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import Course


def preprocessor_classes(configured: list[Any]) -> list[Any]:
    try:
        return [import_item(entry) if isinstance(entry, str) else entry for entry in configured]
    except (ImportError, AttributeError) as error:
        raise FairmarkError(f"A preprocessor in nbgrader_config.py does not import ({error}).") from error


def nbgrader_resources(course: Course, assignment: str, student: str, notebook: Path) -> dict[str, Any]:
    """What nbgrader tells each preprocessor."""
    ids = {"student": student, "assignment": assignment, "notebook": notebook.stem}
    return {
        "unique_key": notebook.stem,
        "output_files_dir": f"{notebook.stem}_files",
        "metadata": {"name": notebook.stem, "path": str(notebook.parent)},
        "nbgrader": {**ids, "db_url": course.directory.db_url},
    }
