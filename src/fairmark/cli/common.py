"""What every command shares."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fairmark.nbcompat.quick_import import import_nbgrader

if TYPE_CHECKING:
    from fairmark.course.folder import Course

assignment_argument = click.argument("assignment", callback=lambda _context, _param, name: name.rstrip("/"))
course_option = click.option(
    "--course",
    "folder",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The course folder, if it is not the current one.",
)


def course_folder(folder: Path | None) -> Path:
    """--course may stand before the command's name, or after it."""
    return folder or click.get_current_context().find_root().params.get("folder") or Path()


def open_course(folder: Path | None, assignment: str | None) -> Course:
    """Load the course and check the assignment's name. nbgrader is imported here, so that --help is quick."""
    import_nbgrader()
    from fairmark.course.folder import Course

    course = Course.open(course_folder(folder))
    if assignment is not None:
        course.require_assignment(assignment)
    return course


def say(text: str = "", *, err: bool = False) -> None:
    """Print text that may hold a student's words, without the characters that would steer a terminal."""
    click.echo("".join(c if c.isprintable() or c == "\n" else " " for c in text), err=err)
