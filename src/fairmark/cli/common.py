"""What every command shares."""

from __future__ import annotations

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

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


def speed_up_nbgrader() -> None:
    """jsonschema would spend two seconds on a grammar for IRIs, which no notebook schema uses."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def open_course(folder: Path | None, assignment: str | None) -> Course:
    """Load the course and check the assignment's name. nbgrader is imported here, so that --help is quick."""
    speed_up_nbgrader()
    # What the imports create lives to the end, so collecting it, then or at exit, only takes time.
    first = "nbgrader" not in sys.modules
    gc.disable()
    from fairmark.course.folder import Course

    if first:
        gc.freeze()
    gc.enable()
    course = Course.open(folder or click.get_current_context().find_root().params.get("folder") or Path())
    if assignment is not None:
        course.require_assignment(assignment)
    return course


def say(text: str = "", *, err: bool = False) -> None:
    """Print text that may hold a student's words, without the characters that would steer a terminal."""
    click.echo("".join(c if c.isprintable() or c == "\n" else " " for c in text), err=err)
