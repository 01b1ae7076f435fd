"""The instructor's commands before students start: init, import, release and audit."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

import click

from fairmark.basics.errors import FairmarkError
from fairmark.cli.common import assignment_argument, course_option, open_course, say
from fairmark.nbcompat.quick_import import import_nbgrader


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def init(folder: Path) -> None:
    """Write a small working course into a new folder."""
    import_nbgrader()
    from fairmark.build.starter import ASSIGNMENT, write_starter

    write_starter(folder)
    say(f"Wrote a course to {folder}, with two synthetic submissions. Try, in that folder:")
    if not find_spec("pandas"):
        say("  pip install pandas")
    for command in ("release", "grade", "feedback"):
        say(f"  fairmark {command} {ASSIGNMENT}")


@click.command("import")
@click.argument("notebook", type=click.Path(path_type=Path, exists=True, dir_okay=False))
@click.option("--as", "assignment", required=True, metavar="ASSIGNMENT", help="The new assignment's name.")
@course_option
def import_(notebook: Path, assignment: str, folder: Path | None) -> None:
    """Turn an Otter master notebook and its files into a source."""
    course = open_course(folder, None)
    from fairmark.otter.importing import import_master

    report = import_master(course, notebook, assignment)
    say(f"Wrote {course.source(assignment)}.")
    for title, lines in (("Dropped:", report.dropped), ("For you to decide:", report.to_decide)):
        if lines:
            say("\n  ".join([title, *dict.fromkeys(lines)]))
    say(f"Next, run `fairmark release {assignment}`.")


@click.command()
@assignment_argument
@click.option("--force", is_flag=True, help="Replace an earlier release. Manual marks and comments stay.")
@click.option("--skip-audit", is_flag=True, help="Do not run the solution or look for leaks first.")
@course_option
def release(assignment: str, force: bool, skip_audit: bool, folder: Path | None) -> None:
    """Build the students' version of an assignment."""
    course = open_course(folder, assignment)
    from fairmark.release.release import release

    compiled = release(course, assignment, force=force, audit=not skip_audit, say=say)
    points = sum(points for each in compiled for points in each.blueprint.points.values())
    audited = "" if skip_audit else " The solution passes, and no secret was found in it."
    worth = "1 point" if points == 1 else f"{points:g} points"
    say(f"Released {assignment}, worth {worth}, to {course.release(assignment)}.{audited}")
    if course.submitters(assignment):
        say(f"Work has been handed in: `fairmark grade {assignment}` grades it by these tests.")


@click.command()
@assignment_argument
@course_option
def audit(assignment: str, folder: Path | None) -> None:
    """Prove an assignment's checks before students meet them."""
    course = open_course(folder, assignment)
    from fairmark.build.audit import Audit
    from fairmark.build.compile import compile_assignment

    problems = 0
    for title, finding in Audit(course, assignment, compile_assignment(course, assignment)).full():
        say(f"{'FAIL' if finding.problems else 'ok  '} {title}: {finding.summary}")
        for line in [*finding.problems, *finding.remarks]:
            say(f"       {line}")
        problems += len(finding.problems)
    if problems:
        raise FairmarkError(f"The audit of {assignment} found {problems} to put right, listed above.")
    say(f"The audit of {assignment} is clean.")


COMMANDS = [init, import_, release, audit]
