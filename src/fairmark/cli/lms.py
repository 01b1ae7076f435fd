"""`fairmark collect`, `fairmark export` and `fairmark totals`."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fairmark.cli.common import assignment_argument, course_option, open_course, say

if TYPE_CHECKING:
    from fairmark.collect.collect import CollectedAttempt, Collection
    from fairmark.course.folder import Course

_PATH = click.Path(path_type=Path)


@click.command()
@assignment_argument
@click.argument("download", type=_PATH, metavar="ZIP_OR_FOLDER")
@click.option("--roster", type=_PATH, metavar="SHEET", help="The LMS's grade sheet, or a list of students.")
@click.option("--teams", type=_PATH, metavar="SHEET", help="A sheet with the columns team and student.")
@click.option("--dry-run", is_flag=True, help="Show the plan and write nothing.")
@course_option
def collect(
    assignment: str,
    download: Path,
    roster: Path | None,
    teams: Path | None,
    dry_run: bool,
    folder: Path | None,
) -> None:
    """Put a download of submissions into submitted/.

    It may be as your LMS gave it, or have a folder or a file for each student.
    """
    course = open_course(folder, assignment)
    from fairmark.collect import collect as collecting

    result = collecting.collect(
        course,
        assignment,
        download,
        roster,
        teams=teams,
        dry_run=dry_run,
        waiting=lambda text: say(text, err=True),
    )
    _show_collection(course, assignment, result, dry_run)


@click.command()
@assignment_argument
@click.option(
    "--to",
    "target",
    type=_PATH,
    required=True,
    metavar="FILE",
    help="Marks (.csv, .xlsx) or feedback (.zip).",
)
@click.option(
    "--into", "sheet", type=_PATH, metavar="SHEET", help="Write a copy of this LMS sheet, filled in."
)
@click.option("--column", metavar="TITLE", help="The column of SHEET to fill, if it is not clear.")
@click.option("--scale/--no-scale", default=None, help="Whether to scale the marks to that column's maximum.")
@click.option(
    "--only-this/--whole-sheet",
    default=None,
    help="Keep only that column and the students' identities, or every column.",
)
@course_option
def export(
    assignment: str,
    target: Path,
    sheet: Path | None,
    column: str | None,
    scale: bool | None,
    only_this: bool | None,
    folder: Path | None,
) -> None:
    """Write the marks as a sheet, or the feedback as a zip."""
    zipped = target.suffix.lower() == ".zip"
    if sheet and zipped:
        raise click.UsageError(
            "--into fills a sheet with marks, so --to cannot be a zip. Export them one by one."
        )
    if not sheet and (column, scale, only_this) != (None, None, None):
        raise click.UsageError("--column, --scale and --only-this need --into SHEET.")
    course = open_course(folder, assignment)
    from fairmark.export.export import export_into, export_table
    from fairmark.export.feedback_zip import export_feedback

    if sheet:
        result = export_into(course, assignment, target, sheet, column, scale=scale, only_this=only_this)
    elif zipped:
        from fairmark.feedback.feedback import write_current_pages

        result = export_feedback(course, assignment, target, write_current_pages)
    else:
        result = export_table(course, assignment, target)
    _show_lists({**result.lists, "Notes": result.notes})
    say(result.summary)


@click.command()
@click.option("--to", "target", type=_PATH, required=True, metavar="SHEET", help="A .csv or .xlsx file.")
@course_option
def totals(target: Path, folder: Path | None) -> None:
    """Write each student's mark for every assignment, and their total."""
    course = open_course(folder, None)
    from fairmark.export.totals import export_totals

    result = export_totals(course, target)
    _show_lists({**result.lists, "Notes": result.notes})
    say(result.summary)


def _show_collection(course: Course, assignment: str, result: Collection, dry_run: bool) -> None:
    from fairmark.collect.which_attempt import NEW, OLDER, REPLACED, UNCHANGED, UPDATED
    from fairmark.lms.record import EARLIER, UNMATCHED

    headings = {
        NEW: "New",
        REPLACED: f"Replaced by a newer attempt; the older is kept in {EARLIER}/",
        UPDATED: "Same files, with a new time or late mark",
        OLDER: f"Older than the attempt already collected, which stays; kept in {EARLIER}/",
        **({UNCHANGED: "Unchanged"} if dry_run else {}),
    }
    lists = {
        heading: [_describe(course, outcome) for outcome in result.outcomes if outcome.action == action]
        for action, heading in headings.items()
    }
    lists["Teams"] = [f"{team}: {', '.join(ids)}" for team, ids in sorted(result.teams.items())]
    lists[f"Extensions and overrides in {result.layout}"] = [
        f"{id}: until {course.local_time(until)}" for id, until in sorted(result.extensions.items())
    ]
    lists[f"Held back until a person settles it in `fairmark mark {assignment}`"] = result.held
    lists["Collected, but not on the roster"] = [student.label for student in result.not_on_roster]
    lists["No submission"] = [student.label for student in result.missing]
    lists[f"Unmatched files, kept in {UNMATCHED}/{assignment}/"] = result.unmatched
    _show_lists({**lists, "Refused": result.refused, "Notes": result.notes})
    counts = Counter(outcome.action for outcome in result.outcomes)
    tally = ", ".join(f"{number} {action}" for action, number in counts.items()) or "nothing collected"
    say(f"{assignment} ({result.layout}): {tally}.")
    if dry_run:
        say("This was a dry run: nothing was written.")
    elif counts.keys() & {NEW, REPLACED, UPDATED}:
        say(f"Next: fairmark grade {assignment}")


def _describe(course: Course, outcome: CollectedAttempt) -> str:
    files = outcome.files if len(outcome.files) <= 3 else [f"{len(outcome.files)} files"]
    time = [course.local_time(outcome.time)] if outcome.time else []
    who = f"{outcome.team}, in the folder of {outcome.student.id}" if outcome.team else outcome.student.label
    late = ["late"] if outcome.late else []
    return f"{who}: {', '.join(files + time + late) or 'no files'}"


def _show_lists(lists: dict[str, list[str]]) -> None:
    for heading, lines in lists.items():
        if lines:
            say("\n  ".join([f"{heading} ({len(lines)}):", *(line.replace("\n", " ") for line in lines)]))


COMMANDS: list[click.Command] = [collect, export, totals]
