"""The commands that write pages: `feedback` and `report`."""

from __future__ import annotations

import os
from pathlib import Path

import click

from fairmark.cli.common import assignment_argument, course_option, open_course, say

MOST_NAMED = 10


@click.command()
@assignment_argument
@click.option("--student", metavar="ID", help="Write only this student's pages.")
@course_option
def feedback(assignment: str, student: str | None, folder: Path | None) -> None:
    """Write a feedback page for each graded notebook."""
    course = open_course(folder, assignment)
    from fairmark.feedback.feedback import FeedbackWriter, find_student, has_been_graded
    from fairmark.feedback.tally import has_marks
    from fairmark.gradebook.marks import load_marks
    from fairmark.pages.templating import counted

    with course.locked(assignment, waiting=say):
        marks = load_marks(course, assignment)
        chosen = marks.students if student is None else [find_student(marks, student)]
        graded = list(filter(has_been_graded, chosen))
        if not graded:
            raise click.ClickException(f"{assignment} has no marks yet. Run `fairmark grade {assignment}`.")
        writer = FeedbackWriter(course, marks)
        pages = sum(len(writer.write(each)) for each in graded)
    where = os.path.relpath(course.feedback("*" if student is None else graded[0].id, assignment))
    say(f"Wrote {counted(pages, 'page')} for {counted(len(graded), 'student')} in {where}")
    if pending := [each.id for each in graded if has_marks(each) and not each.final]:
        say(f"Not final yet, so run this again after marking: {_listed(pending)}")
    if ungraded := [each.id for each in chosen if each.status == "ungraded"]:
        say(f"Skipped until `fairmark grade {assignment}` has run: {_listed(ungraded)}")


@click.command()
@assignment_argument
@course_option
def report(assignment: str, folder: Path | None) -> None:
    """Write a page on how the class did: what to teach again, and whom to look at."""
    course = open_course(folder, assignment)
    from fairmark.feedback.report import write_report
    from fairmark.gradebook.marks import load_marks
    from fairmark.pages.templating import counted

    with course.locked(assignment, waiting=say):
        written = write_report(course, load_marks(course, assignment))
    if written.without_feedback:
        say(
            f"No feedback page to link to for {counted(written.without_feedback, 'student')}. "
            f"Run `fairmark feedback {assignment}`, then this again."
        )
    say(f"Wrote {written.path}")


def _listed(ids: list[str]) -> str:
    rest = f" and {len(ids) - MOST_NAMED:,} more" if len(ids) > MOST_NAMED else ""
    return ", ".join(ids[:MOST_NAMED]) + rest


COMMANDS: list[click.Command] = [feedback, report]
