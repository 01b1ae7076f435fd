"""The `grade` command."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click

from fairmark.cli.common import assignment_argument, course_option, open_course, say
from fairmark.nbcompat.quick_import import lasting_imports

_LOG_EVERY = 10


@click.command()
@assignment_argument
@click.option("--student", metavar="ID", help="Grade this student alone.")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="How many at once. Default: every core.")
@click.option("--force", is_flag=True, help="Grade again even what has not changed.")
@click.option("--no-sandbox", is_flag=True, help="Run students' code with your own rights.")
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@click.option(
    "--explain",
    is_flag=True,
    help="Also search for a small change that makes each wrong answer pass, and show the student its line.",
)
@click.option("--dry-run", is_flag=True, help="Show which marks would change, and change nothing.")
@click.option(
    "--without-records", is_flag=True, help="Go on though .fairmark/ is lost, with its teams and adjustments."
)
@course_option
def grade(
    assignment: str,
    student: str | None,
    jobs: int | None,
    force: bool,
    no_sandbox: bool,
    scheduler: str | None,
    explain: bool,
    dry_run: bool,
    without_records: bool,
    folder: Path | None,
) -> None:
    """Run and mark the submissions that are new or have changed."""
    began = time.monotonic()
    if dry_run and without_records:
        raise click.UsageError("--without-records starts new records, so it does not go with --dry-run.")
    if dry_run:  # a course's own plugins would leave their bytecode in it
        click.get_current_context().call_on_close(
            partial(setattr, sys, "dont_write_bytecode", sys.dont_write_bytecode)
        )
        sys.dont_write_bytecode = True
    course = open_course(folder, assignment)
    with lasting_imports():
        from fairmark.batch import summary
        from fairmark.batch.grade import Options, Tally, grade
        from fairmark.gradebook.marks import load_marks
        from fairmark.gradebook.tables import go_on_without_records

    if without_records:
        from fairmark.collect.collect import give_up_unfinished

        go_on_without_records(course)
        give_up_unfinished(course, assignment)
    tally = Tally()
    try:
        with _progress() as progress:
            options = Options(
                student, jobs, force, not no_sandbox, scheduler, say, progress, dry_run, explain
            )
            grade(course, assignment, options, tally)
    finally:  # a batch that was stopped has changed some marks too
        _say_all(summary.changed_marks(tally, dry_run=dry_run))
    if not tally.graded and not tally.unchanged:
        where = course.submitted("STUDENT", assignment)
        say(f"There is nothing to grade. Run `fairmark collect`, or put each student's work in {where}.")
        return
    _say_all(summary.slow_openings(tally))
    counts = f"{len(tally.graded)} in {time.monotonic() - began:.1f} s; {len(tally.unchanged)} unchanged."
    if dry_run:
        say(f"Ran {counts}{'' if tally.changes else ' No earlier mark would change.'}")
        say("This was a dry run: nothing was written.")
    else:
        say(f"Graded {counts}")
        handled = {*tally.graded, *tally.unchanged}
        _say_all(summary.class_summary(load_marks(course, assignment, just_graded=handled), handled))
    _say_all(summary.excuses(tally))


def _say_all(lines: Iterable[str]) -> None:
    for line in lines:
        say(line)


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, and a line now and then in a log. A count of 0 begins another stage."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    bar = Progress(BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left", console=console)
    began = logged = 0.0

    def update(done: int, total: int) -> None:
        nonlocal began, logged
        now = time.monotonic()
        if not done:
            began = now
            bar.add_task("", total=total)
        if console.is_terminal:
            bar.start()
            bar.update(bar.task_ids[-1], completed=done)
        elif 0 < done < total and now - logged > _LOG_EVERY and now - began > _LOG_EVERY / 4:
            logged = now
            say(f"{done}/{total} done, about {(now - began) * (total - done) / done:.0f} s left", err=True)

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()


COMMANDS = [grade]
