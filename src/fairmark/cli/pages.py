"""The commands that write pages: `feedback` and `report`."""

from __future__ import annotations

import os
from contextlib import nullcontext
from pathlib import Path

import click

from fairmark.cli.common import assignment_argument, course_option, open_course, say


@click.command()
@assignment_argument
@click.option("--student", metavar="ID", help="Write only this student's pages.")
@course_option
def feedback(assignment: str, student: str | None, folder: Path | None) -> None:
    """Write a feedback page for each graded notebook."""
    course = open_course(folder, assignment)
    from fairmark.feedback.feedback import find_student, has_been_graded, remarks, write_current_pages
    from fairmark.gradebook.marks import load_marks
    from fairmark.pages.templating import counted

    # The lock waits for a batch. Where there has never been one, taking it would only leave a folder behind.
    with course.locked(assignment, waiting=say) if course.state(assignment).is_dir() else nullcontext():
        marks = load_marks(course, assignment)
        if student is not None:
            marks.students = [find_student(marks, student)]
        if not any(map(has_been_graded, marks.students)):
            raise click.ClickException(f"{assignment} has no marks yet. Run `fairmark grade {assignment}`.")
        written = write_current_pages(course, marks)
    where = os.path.relpath(course.feedback("*" if student is None else marks.students[0].id, assignment))
    pages = sum(map(len, written.values()))
    say(f"Wrote {counted(pages, 'page')} for {counted(len(written), 'student')} in {where}")
    for line in remarks(marks):
        say(line)


@click.command()
@assignment_argument
@course_option
def report(assignment: str, folder: Path | None) -> None:
    """Write a page on how the class did: what to teach again, and whom to look at."""
    course = open_course(folder, assignment)
    from fairmark.feedback.report import write_report
    from fairmark.gradebook.marks import load_marks
    from fairmark.pages.templating import counted

    marks = load_marks(course, assignment)
    written = write_report(course, marks)
    if behind := sum(student.has("stale", "ungraded") for student in marks.students):
        say(f"Held back until `fairmark grade {assignment}` has run: {counted(behind, 'student')}.")
    for warning in marks.warnings:
        say(f"Warning: {warning}")
    if written.without_feedback:
        say(
            f"No feedback page to link to for {counted(written.without_feedback, 'student')}. "
            f"Run `fairmark feedback {assignment}`, then this again."
        )
    say(f"Wrote {written.path}")


COMMANDS: list[click.Command] = [feedback, report]
