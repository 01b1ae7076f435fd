"""The `grade` command."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fairmark.cli.common import assignment_argument, course_option, open_course, say

if TYPE_CHECKING:
    from fairmark.gradebook.marks import ClassMarks, StudentMarks

_TABLE_ROWS = 40
_LOG_EVERY = 10


@click.command()
@assignment_argument
@click.option("--student", metavar="ID", help="Grade this student alone.")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="How many at once. Default: every core.")
@click.option("--force", is_flag=True, help="Grade again even what has not changed.")
@click.option("--no-sandbox", is_flag=True, help="Run students' code with your own rights.")
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@course_option
def grade(
    assignment: str,
    student: str | None,
    jobs: int | None,
    force: bool,
    no_sandbox: bool,
    scheduler: str | None,
    folder: Path | None,
) -> None:
    """Run and mark the submissions that are new or have changed."""
    began = time.monotonic()
    course = open_course(folder, assignment)
    from fairmark.batch.grade import Options, grade
    from fairmark.gradebook.marks import load_marks

    with _progress() as progress:
        tally = grade(
            course, assignment, Options(student, jobs, force, not no_sandbox, scheduler, say, progress)
        )
    if not tally.graded and not tally.unchanged:
        where = course.submitted("STUDENT", assignment)
        say(f"There is nothing to grade. Run `fairmark collect`, or put each student's work in {where}.")
        return
    seconds = time.monotonic() - began
    say(f"Graded {len(tally.graded)} in {seconds:.1f} s; {len(tally.unchanged)} unchanged.")
    _summarise(load_marks(course, assignment), {*tally.graded, *tally.unchanged})


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    bar = Progress(
        "Grading", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left", console=console
    )
    began = logged = 0.0

    def update(done: int, total: int) -> None:
        nonlocal began, logged
        now = time.monotonic()
        if not done:
            began = now
            bar.add_task("", total=total)
        if console.is_terminal:
            bar.start()
            bar.update(bar.task_ids[0], completed=done)
        elif 0 < done < total and now - logged > _LOG_EVERY and now - began > _LOG_EVERY / 4:
            logged = now
            say(f"{done}/{total} graded, about {(now - began) * (total - done) / done:.0f} s left", err=True)

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()


def _summarise(marks: ClassMarks, handled: set[str]) -> None:
    students = [student for student in marks.students if student.id in handled]
    if len(students) <= _TABLE_ROWS:
        width = max(len("student"), *(len(student.id) for student in students))
        say(f"\n{'student':{width}}  {'marks':>13}  status")
        for student in students:
            scored = any(s is not None for n in student.notebooks.values() for s in n.scores.values())
            total = f"{round(student.total, 2):g}" if scored and student.status != "unreadable" else "-"
            say(f"{student.id:{width}}  {f'{total} / {marks.max_score:g}':>13}  {_state(student)}")
    urgent = [s for s in students if s.status == "unreadable" or (s.status == "needs_review" and s.flagged)]
    noted = [s for s in students if s.notes and s.status in ("graded", "repaired")]
    _list("Needs a person's attention", urgent, len(urgent))
    _list("Repaired or stopped; nothing need be done", noted, _TABLE_ROWS)
    if failed := marks.failed_by_all():
        say(
            f"\nNobody earned a mark on: {', '.join(failed)}. See whether your solution does, with "
            f"`fairmark audit {marks.assignment}`. Files outside its folder need c.Fairmark.allow_paths."
        )
    if waiting := sum(bool(student.pending) and student.status != "unreadable" for student in students):
        say(f"\nAwaiting a marker, in nbgrader's formgrader: {waiting} of {len(students)}.")


def _state(student: StudentMarks) -> str:
    parts = [student.status]
    if student.pending and student.status != "unreadable":
        parts.append(f"{len(student.pending)} to mark")
    if student.late:
        parts.append(f"late (-{round(student.late_penalty, 2):g})" if student.late_penalty else "late")
    return ", ".join(parts)


def _list(title: str, students: list[StudentMarks], most: int) -> None:
    if students:
        say(f"\n{title}:")
    for student in students[:most]:
        say(f"  {student.id} ({student.status})")
        for note in student.notes:
            say(f"    {note}")
    if len(students) > most:
        say(f"  and {len(students) - most} more, which `fairmark report` lists.")


COMMANDS = [grade]
